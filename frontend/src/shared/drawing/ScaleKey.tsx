import { formatValue } from "@/shared/lib/format";
import styles from "./drawing.module.css";
import type { Scale } from "./scales";

export function ScaleKey({ scale: { stops, range } }: { scale: Scale }) {
  const colors = stops.map((stop) => `var(${stop})`).join();
  return (
    <span className={`muted small figures ${styles.key}`}>
      {formatValue(range[0])}
      <i style={{ background: `linear-gradient(to right, ${colors})` }} />
      {formatValue(range[1])}
    </span>
  );
}
