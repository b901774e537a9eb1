import type { ReactNode } from "react";
import styles from "./Compare.module.css";

interface PartProps {
  title: string;
  note?: string;
  controls?: ReactNode;
  children: ReactNode;
}

export function Part({ title, note, controls, children }: PartProps) {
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
