import type { ReactNode } from "react";
import { PanelTitle } from "./PanelTitle";

interface SectionProps {
  title: string;
  unit?: string;
  /** How to read it. */
  help?: string;
  /** Shown to the right of the title. */
  aside?: ReactNode;
  children: ReactNode;
}

export function Section({ title, unit, help, aside, children }: SectionProps) {
  return (
    <section className="card padded stack" aria-label={title}>
      <header className="row spread">
        {help ? <PanelTitle title={title} unit={unit} help={help} /> : <h2>{title}</h2>}
        {aside}
      </header>
      {children}
    </section>
  );
}
