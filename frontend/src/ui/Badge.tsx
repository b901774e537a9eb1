import type { ReactNode } from "react";
import styles from "./Badge.module.css";

export type BadgeTone = "muted" | "accent" | "good" | "warning" | "bad";

export function Badge({ tone = "muted", children }: { tone?: BadgeTone; children: ReactNode }) {
  return (
    <span className={styles.badge} style={{ color: `var(--${tone})` }}>
      {children}
    </span>
  );
}
