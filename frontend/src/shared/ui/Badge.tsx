import type { ReactNode } from "react";
import styles from "./Badge.module.css";

export type BadgeTone = "muted" | "accent" | "good" | "warning" | "bad";

interface BadgeProps {
  tone?: BadgeTone;
  hint?: string;
  children: ReactNode;
}

export function Badge({ tone = "muted", hint, children }: BadgeProps) {
  return (
    <span className={styles.badge} title={hint} style={{ color: `var(--${tone})` }}>
      {children}
    </span>
  );
}
