import { Swatch } from "@/features/compare/figures/Figure";
import styles from "./Compare.module.css";
import type { Key } from "./variants";

export function Name({ of: { label, color, dash } }: { of: Key }) {
  return (
    <span className={styles.name}>
      <Swatch color={color} dash={dash} /> <span>{label}</span>
    </span>
  );
}
