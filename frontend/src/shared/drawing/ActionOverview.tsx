import { chunk, clamp, max } from "lodash-es";
import { useState, type PointerEvent } from "react";
import { formatCount } from "@/shared/lib/format";
import { extentOf, normalize, type Values } from "@/shared/lib/numbers";
import { actionStyle } from "@/shared/lib/theme";
import styles from "./ActionOverview.module.css";

const MOST_COLUMNS = 512;
const HEIGHT = 100;
// The lowest value still has a column, so that only an action without one leaves a gap.
const LOWEST = 8;

interface ActionOverviewProps {
  names: string[];
  /** Null for an illegal action. */
  values: Values;
  illegal: number[];
  /** The actions that have a row of their own, which are drawn in their colours. */
  listed: number[];
  format: (value: number | null) => string;
}

/** Every action of a long list as a thin column. Hovering, or the arrow keys, read one. */
export function ActionOverview({ names, values, illegal, listed, format }: ActionOverviewProps) {
  const [cursor, setCursor] = useState<number>();
  const count = values.length;
  const range = extentOf(values);
  const topOf = (value?: number | null) =>
    value == null ? HEIGHT : Math.round((HEIGHT - LOWEST) * (1 - normalize(value, range)));
  const width = Math.ceil(count / MOST_COLUMNS);
  const outline = chunk(values, width).map((part) => `V${topOf(max(part))}h${part.length}`);
  const line = (action: number, top: number) => `M${action + 0.5} ${HEIGHT}V${top}`;

  const moveTo = (action: number) => setCursor(clamp(Math.floor(action), 0, count - 1));
  function point({ currentTarget, clientX }: PointerEvent) {
    const box = currentTarget.getBoundingClientRect();
    moveTo((count * (clientX - box.left)) / box.width);
  }

  return (
    <div className={`small figures ${styles.overview}`}>
      <svg
        viewBox={`0 0 ${count} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label="All actions"
        tabIndex={0}
        onPointerMove={point}
        onPointerLeave={() => setCursor(undefined)}
        onBlur={() => setCursor(undefined)}
        onKeyDown={({ key }) => {
          const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
          if (step) moveTo((cursor ?? -1) + step);
        }}
      >
        <path d={`M0 ${HEIGHT}${outline.join("")}V${HEIGHT}`} />
        {listed.map((action) => (
          <path key={action} style={actionStyle(action)} d={line(action, topOf(values[action]))} />
        ))}
        {cursor !== undefined && <path d={line(cursor, 0)} />}
      </svg>
      <p className="muted truncate">
        {cursor === undefined ? (
          <>
            All {formatCount(count)}: {range.map(format).join(" to ")}
            {illegal.length > 0 && ` · ${formatCount(illegal.length)} illegal`}
          </>
        ) : (
          <>
            {names[cursor]}: <b>{illegal.includes(cursor) ? "illegal" : format(values[cursor] ?? null)}</b>
          </>
        )}
      </p>
    </div>
  );
}
