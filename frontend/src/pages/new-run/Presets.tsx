import { useQuery } from "@tanstack/react-query";
import { presetsQuery } from "@/shared/api/catalogue";
import { Pending } from "@/shared/ui/Notice";
import { Section } from "@/shared/ui/Section";
import styles from "./NewRun.module.css";

export function Presets({ chosen, onChoose }: { chosen: string; onChoose: (name: string) => void }) {
  const { data: presets, error } = useQuery(presetsQuery);
  return (
    <Section title="Preset">
      <div className={styles.presets} role="radiogroup" aria-label="Presets">
        {!presets && <Pending error={error} />}
        {presets?.map(({ name, description }) => (
          <label key={name} className={styles.option}>
            <input type="radio" name="preset" checked={name === chosen} onChange={() => onChoose(name)} />
            <b>{name}</b>
            <span className="muted small">{description}</span>
          </label>
        ))}
      </div>
    </Section>
  );
}
