import type { ReactNode } from "react";
import styles from "./Compare.module.css";

interface CompareSectionProps {
  title: string;
  note?: string;
  controls?: ReactNode;
  children: ReactNode;
}

export function CompareSection({ title, note, controls, children }: CompareSectionProps) {
  return (
    <section className={`stack ${styles.part}`} aria-label={title}>
      <header className="row">
        <div>
          <h2>{title}</h2>
          {note && <p className="muted small">{note}</p>}
        </div>
        {controls}
      </header>
      {children}
    </section>
  );
}
