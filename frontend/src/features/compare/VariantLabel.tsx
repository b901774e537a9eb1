import { Swatch } from "@/features/compare/figures/Figure";
import styles from "./Compare.module.css";
import type { SeriesStyle } from "./variants";

export function VariantLabel({ of: { label, color, dash } }: { of: SeriesStyle }) {
  return (
    <span className={styles.name}>
      <Swatch color={color} dash={dash} /> <span>{label}</span>
    </span>
  );
}
