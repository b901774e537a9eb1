import { useState } from "react";
import { clamp } from "lodash-es";
import styles from "./HistogramBars.module.css";

interface Column {
  /** What it covers, such as "0.1 to 0.2". */
  name: string;
  /** From 0 to 1. */
  height: number;
  reading: string;
}

interface HistogramBarsProps {
  label: string;
  columns: Column[];
  /** Labels of the x axis, evenly spaced from edge to edge. */
  ticks: string[];
  /** Shown while no column is pointed at. */
  caption: string;
}

/** A histogram. Hovering, or the arrow keys, show one column's value. */
export function HistogramBars({ label, columns, ticks, caption }: HistogramBarsProps) {
  const [cursor, setCursor] = useState<number>();
  const read = columns[cursor ?? -1];
  return (
    <div className={`small figures ${styles.histogram}`}>
      <output className="truncate">
        {read ? (
          <>
            {read.name}: <b>{read.reading}</b>
          </>
        ) : (
          caption
        )}
      </output>
      <div
        className={styles.columns}
        role="img"
        aria-label={label}
        tabIndex={0}
        onPointerLeave={() => setCursor(undefined)}
        onBlur={() => setCursor(undefined)}
        onKeyDown={({ key }) => {
          const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
          if (step) setCursor(clamp((cursor ?? -1) + step, 0, columns.length - 1));
        }}
      >
        {columns.map(({ height }, index) => (
          <span key={index} data-read={index === cursor} onPointerEnter={() => setCursor(index)}>
            {height > 0 && <i style={{ height: `${100 * height}%` }} />}
          </span>
        ))}
      </div>
      <div className={styles.ticks}>
        {ticks.map((tick, index) => (
          <span key={index}>{tick}</span>
        ))}
      </div>
    </div>
  );
}
