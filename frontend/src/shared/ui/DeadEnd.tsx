import type { ReactNode } from "react";
import { Link } from "wouter";
import { buttonClass } from "./Button";
import { Empty } from "./Notice";

/** A page with nothing to show, and the way back. */
export function DeadEnd({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Empty>
      <h1>{title}</h1>
      <p>{children}</p>
      <Link href="/" className={buttonClass()}>
        See all runs
      </Link>
    </Empty>
  );
}
