import { ZoomOut } from "lucide-react";
import { useState, type ReactNode, type Ref } from "react";
import type { Metric } from "@/shared/api/types";
import { formatCount, formatValue } from "@/shared/lib/format";
import { scrollingList } from "@/shared/lib/scrolling";
import { PanelTitle } from "@/shared/ui/PanelTitle";
import styles from "./Chart.module.css";
import type { PlotContent, PlotHandlers } from "./Plot";
import { PlotArea } from "./PlotArea";
import { valueAt } from "./traces";
import { useZoom } from "./zoom";

interface ChartProps {
  ref: Ref<HTMLElement>;
  about: Omit<Metric, "name">;
  content: PlotContent;
  /** Shown while there are no points. */
  placeholder: string;
  onPick?: PlotHandlers["onPick"];
  /** A further line of the legend, given the step under the cursor. */
  legend?: (cursor: number | null) => ReactNode;
}

export function Chart({ ref, about, content, placeholder, onPick, legend }: ChartProps) {
  const [cursor, setCursor] = useState<number | null>(null);
  const { zoom, setZoom } = useZoom();
  const points = Math.max(0, ...content.traces.map(({ series }) => series.step.length));
  const keyed = content.traces.filter(({ label }) => label);
  return (
    <figure ref={ref} className={styles.chart} aria-label={about.title} data-points={points}>
      <header>
        <PanelTitle {...about} />
        <ul className="small figures" {...scrollingList(keyed.length)}>
          {points > 0 &&
            keyed.map(({ label, color, series }) => (
              <li key={label}>
                <i style={{ background: `var(${color})` }} />
                {label} <b>{formatValue(valueAt(series, cursor))}</b>
              </li>
            ))}
        </ul>
        {points > 0 && legend?.(cursor)}
      </header>
      <div className={styles.body}>
        {points > 0 ? (
          <PlotArea content={content} onCursor={setCursor} onZoom={setZoom} onPick={onPick} />
        ) : (
          <p>{placeholder}</p>
        )}
        <div className={`row small figures ${styles.corner}`}>
          {cursor !== null && <span>step {formatCount(cursor)}</span>}
          {zoom && (
            <button type="button" onClick={() => setZoom(null)}>
              <ZoomOut /> Whole run
            </button>
          )}
        </div>
      </div>
    </figure>
  );
}
