import { barScale } from "@/features/playback/barScale";
import { formatFixed } from "@/shared/lib/format";
import type { Values } from "@/shared/lib/numbers";
import { actionStyle } from "@/shared/lib/theme";
import styles from "./inspection.module.css";

interface ActionBarsProps {
  label: string;
  names: string[];
  values: Values;
  /** From 0 to 1. Left out, the bars magnify the gaps between the values, as on the stage. */
  lengths?: number[];
  format?: (value: number | null) => string;
  /** The action to highlight. The others are dimmed. */
  marked?: number;
}

/** One number for each action. */
export function ActionBars({
  label,
  names,
  values,
  marked,
  format = formatFixed,
  ...props
}: ActionBarsProps) {
  const lengths = props.lengths ?? barScale()(values);
  return (
    <ol className={styles.actionBars} aria-label={label}>
      {names.map((name, index) => (
        <li
          key={index}
          style={actionStyle(index)}
          aria-current={marked === undefined ? undefined : index === marked}
        >
          <span className="truncate">{name}</span>
          <span>
            <i style={{ width: `${100 * lengths[index]!}%` }} />
          </span>
          <data className="figures">{format(values[index] ?? null)}</data>
        </li>
      ))}
    </ol>
  );
}
