import { baselineAt, type Baseline } from "@/shared/charts/baselines";
import { formatCompact, formatValue } from "@/shared/lib/format";
import styles from "./MetricCharts.module.css";
import { PUBLISHED_HELP } from "./published";

interface PublishedLegendProps {
  baselines: Baseline[];
  /** Where they are read. */
  step: number;
  isShown: boolean;
  onShow: (isShown: boolean) => void;
}

/** The lead-in is not data, so it gives no number. */
function readingOf(baseline: Baseline, step: number) {
  const [firstStep = 0, value] = [baseline.steps[1], baselineAt(baseline, step)];
  if (step < firstStep) return `from ${formatCompact(firstStep)}`;
  return value !== undefined && <b>≈ {formatValue(value)}</b>;
}

/** Turns the published curves on and off, and says where they stand. */
export function PublishedLegend({ baselines, step, isShown, onShow }: PublishedLegendProps) {
  return (
    <div className={`muted small figures ${styles.published}`} title={PUBLISHED_HELP}>
      <label>
        <input type="checkbox" checked={isShown} onChange={({ target }) => onShow(target.checked)} />
        {isShown ? "Dopamine's" : "Dopamine's published curves"}
      </label>
      {isShown &&
        baselines.map((baseline) => (
          <span key={baseline.label}>
            <i style={{ color: `var(${baseline.color})` }} />
            {baseline.label.replace(" (Dopamine)", "")} <data>{readingOf(baseline, step)}</data>
          </span>
        ))}
    </div>
  );
}
