import { useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { useId } from "react";
import { showValue, toRequest, valueIn } from "@/features/settings/edits";
import { groupsOf } from "@/features/settings/fields";
import {
  configSchemaQuery,
  environmentsQuery,
  presetsQuery,
  partsQuery,
  previewQuery,
} from "@/shared/api/catalogue";
import { plural } from "@/shared/lib/format";
import { Button, IconButton } from "@/shared/ui/Button";
import { FormField } from "@/shared/ui/FormField";
import { Section } from "@/shared/ui/Section";
import type { Design } from "./design";
import { EditsField } from "./EditsField";
import styles from "./Experiments.module.css";

interface DesignProps {
  design: Design;
  change: (part: Partial<Design>) => void;
}

function Basics({ design, change }: DesignProps) {
  const environments = useQuery(environmentsQuery).data ?? [];
  const presets = useQuery(presetsQuery).data ?? [];
  const { env, preset, ...edits } = design.base;
  // A design that came from YAML may leave these out, or name an environment that is not listed.
  const choose = (key: string, label: string, options: string[]) => (
    <FormField label={label}>
      <select
        value={showValue(design.base[key])}
        onChange={(event) => change({ base: { ...design.base, [key]: event.target.value } })}
      >
        {[...new Set([...options, showValue(design.base[key])])].map((option) => (
          <option key={option} value={option}>
            {option || "not set"}
          </option>
        ))}
      </select>
    </FormField>
  );
  return (
    <Section title="Base">
      <div className={styles.basics}>
        <FormField label="Name">
          <input value={design.name} onChange={(event) => change({ name: event.target.value })} />
        </FormField>
        {choose(
          "env",
          "Environment",
          environments.map(({ id }) => id),
        )}
        {choose(
          "preset",
          "Preset",
          presets.map(({ name }) => name),
        )}
        <FormField label="Seeds: how many, or a list">
          <input value={design.seeds} onChange={(event) => change({ seeds: event.target.value })} />
        </FormField>
      </div>
      <EditsField
        title="Settings of the base"
        base={{ env, preset }}
        baseName="preset"
        edits={edits}
        onChange={(next) => change({ base: { env, preset, ...next } })}
      />
    </Section>
  );
}

function Variants({ design: { base, variants }, change }: DesignProps) {
  const add = () => {
    const labels = variants.length ? [`variant ${variants.length}`] : ["baseline", "variant 1"];
    change({ variants: [...variants, ...labels.map((label) => ({ label, edits: {} }))] });
  };
  return (
    <Section title="Variants">
      <p className="muted">
        Named changes to the base. Changing one thing at a time shows what caused a difference.
      </p>
      {variants.map((variant, index) => {
        const set = (part: object) => change({ variants: variants.with(index, { ...variant, ...part }) });
        return (
          <div key={index} className={styles.line}>
            <input
              aria-label="Label"
              value={variant.label}
              onChange={(event) => set({ label: event.target.value })}
            />
            <EditsField
              title={`Settings of ${variant.label}`}
              base={base}
              baseName="base"
              edits={variant.edits}
              onChange={(edits) => set({ edits })}
            />
            <IconButton
              icon={X}
              label={`Remove ${variant.label}`}
              onClick={() => change({ variants: variants.toSpliced(index, 1) })}
            />
          </div>
        );
      })}
      <div>
        <Button icon={Plus} onClick={add}>
          Add a variant
        </Button>
      </div>
    </Section>
  );
}

function Grid({ design: { base, grid }, change }: DesignProps) {
  const suggestions = useId();
  const schema = useQuery(configSchemaQuery).data;
  const { data: parts } = useQuery(partsQuery);
  const config = useQuery(previewQuery(toRequest(base))).data?.config;
  const fields = schema
    ? groupsOf(schema, (path) => valueIn(config, path), parts).flatMap(({ fields }) => fields)
    : [];
  const paths = ["env", "preset", ...fields.map(({ path }) => path).filter((path) => path !== "seed")];
  return (
    <Section title="Grid">
      <p className="muted">
        Every variant is run at every combination of these values. Any setting will do, env included.
      </p>
      <datalist id={suggestions}>
        {paths.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      {grid.map((axis, index) => {
        const set = (part: object) => change({ grid: grid.with(index, { ...axis, ...part }) });
        const now = axis.path && showValue(valueIn(config, axis.path));
        return (
          <div key={index} className={styles.line}>
            <input
              aria-label="Setting"
              placeholder="Choose a setting"
              list={suggestions}
              value={axis.path}
              onChange={(event) => set({ path: event.target.value })}
            />
            <input
              aria-label="Values"
              placeholder={`Values, with commas between${now && `; the base has ${now}`}`}
              value={axis.values}
              onChange={(event) => set({ values: event.target.value })}
            />
            <IconButton
              icon={X}
              label={`Remove ${axis.path}`}
              onClick={() => change({ grid: grid.toSpliced(index, 1) })}
            />
          </div>
        );
      })}
      <div>
        <Button icon={Plus} onClick={() => change({ grid: [...grid, { path: "", values: "" }] })}>
          Sweep a setting
        </Button>
      </div>
    </Section>
  );
}

export function DesignForm(props: DesignProps) {
  const { claims, search } = props.design;
  return (
    <>
      <Basics {...props} />
      {search ? (
        <p className="muted">It is a search, whose space and budget you can edit as YAML.</p>
      ) : (
        <>
          <Variants {...props} />
          <Grid {...props} />
        </>
      )}
      {claims.length > 0 && (
        <p className="muted">It has {plural(claims.length, "claim")}, which you can edit as YAML.</p>
      )}
    </>
  );
}
