import type { ReactNode } from "react";
import type { Run, Sample, Update } from "@/shared/api/types";
import styles from "./Update.module.css";

/** What each line of the pseudocode is filled in from. */
export interface UpdateProps {
  run: Run;
  update: Update;
  sample: Sample;
}

interface PseudocodeLineProps {
  title: string;
  code: ReactNode;
  /** A sentence or two on what the line is for. */
  why: ReactNode;
  children: ReactNode;
}

/** A line of the algorithm, beside its real numbers. */
export function PseudocodeLine({ title, code, why, children }: PseudocodeLineProps) {
  return (
    <li className={styles.line} aria-label={title}>
      <div>
        <h3>{title}</h3>
        <p className={styles.code}>{code}</p>
        <p className="muted">{why}</p>
      </div>
      <div className={styles.numbers}>{children}</div>
    </li>
  );
}

export function Captioned({
  title,
  wide,
  children,
}: {
  title: ReactNode;
  wide?: boolean;
  children: ReactNode;
}) {
  return (
    <div className={styles.figure} data-wide={wide}>
      <h4>{title}</h4>
      {children}
    </div>
  );
}
