import type { ReactNode } from "react";

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="card padded stack" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}
