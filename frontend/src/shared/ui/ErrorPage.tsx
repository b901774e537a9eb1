import type { ReactNode } from "react";
import { Link } from "wouter";
import { buttonClass } from "./Button";
import { Empty } from "./Notice";

/** Says why a page cannot be shown, with a link home. */
export function ErrorPage({ title, children }: { title: string; children: ReactNode }) {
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
