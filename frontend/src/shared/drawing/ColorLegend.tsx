import { formatValue } from "@/shared/lib/format";
import type { ColorScale } from "./colorScales";
import styles from "./drawing.module.css";

export function ColorLegend({ scale: { stops, range } }: { scale: ColorScale }) {
  const colors = stops.map((stop) => `var(${stop})`).join();
  return (
    <span className={`muted small figures ${styles.key}`}>
      {formatValue(range[0])}
      <i style={{ background: `linear-gradient(to right, ${colors})` }} />
      {formatValue(range[1])}
    </span>
  );
}
