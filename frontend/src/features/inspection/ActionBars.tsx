import { barScale } from "@/features/playback/barScale";
import { ActionOverview } from "@/shared/drawing/ActionOverview";
import { formatFixed, formatPercent } from "@/shared/lib/format";
import { maxAbs, type Values } from "@/shared/lib/numbers";
import { isLongList, legalOnly, shortlist } from "@/shared/lib/shortlist";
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
  illegal?: number[];
}

/** One number for each action. A long list shows its highest few, over an overview of all. */
export function ActionBars(props: ActionBarsProps) {
  const { label, names, values, marked, illegal = [], format = formatFixed } = props;
  const legal = legalOnly(values, illegal);
  const lengths = props.lengths ?? barScale()(legal);
  const listed = shortlist(legal, marked);
  return (
    <>
      <ol className={styles.actionBars} aria-label={label}>
        {listed.map((action, row) => {
          const [isIllegal, value] = [illegal.includes(action), values[action] ?? null];
          return (
            <li
              key={row}
              style={actionStyle(action)}
              data-illegal={isIllegal}
              aria-current={marked === undefined ? undefined : action === marked}
            >
              <span className="truncate">{names[action]}</span>
              <span>{isIllegal ? "illegal" : <i style={{ width: `${100 * lengths[action]!}%` }} />}</span>
              <data className="figures">{!(isIllegal && value === null) && format(value)}</data>
            </li>
          );
        })}
      </ol>
      {isLongList(names.length) && <ActionOverview values={legal} {...{ names, illegal, listed, format }} />}
    </>
  );
}

/** Among hundreds of actions, whole percents would all be 0. */
const formatFinePercent = (share: number | null) => `${(100 * (share ?? 0)).toFixed(2)}%`;

/** Shares that add up to 1, with bars that start from 0. */
export function ActionShares(props: Pick<ActionBarsProps, "label" | "names" | "values" | "illegal">) {
  const largest = maxAbs(props.values) || 1;
  return (
    <ActionBars
      {...props}
      lengths={props.values.map((share) => (share ?? 0) / largest)}
      format={isLongList(props.names.length) ? formatFinePercent : formatPercent}
    />
  );
}
