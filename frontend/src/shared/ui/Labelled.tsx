import type { ReactNode } from "react";
import styles from "./Labelled.module.css";

export function Labelled({ label, children }: { label: string; children: ReactNode }) {
  return (
    <label className={styles.labelled}>
      <span>{label}</span>
      {children}
    </label>
  );
}
