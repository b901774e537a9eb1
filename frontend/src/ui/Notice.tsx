import { CircleAlert, Info } from "lucide-react";
import type { ReactNode } from "react";
import { describeProblem, type Problem } from "@/api/errors";
import styles from "./Notice.module.css";

export function Notice({ tone, children }: { tone: "info" | "warning" | "bad"; children: ReactNode }) {
  return (
    <div className={styles.notice} data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      {tone === "info" ? <Info /> : <CircleAlert />}
      <div>{children}</div>
    </div>
  );
}

export function Problems({ problems }: { problems: Problem[] }) {
  if (problems.length === 0) return null;
  return (
    <Notice tone="bad">
      {problems.map(describeProblem).map((text) => (
        <p key={text}>{text}</p>
      ))}
    </Notice>
  );
}

/** Stands where content would be, and says why there is none. */
export function Empty({ children }: { children: ReactNode }) {
  return <div className={styles.empty}>{children}</div>;
}

/** Stands in for a query that has no data yet. */
export function Pending({ error }: { error: Error | null }) {
  return error ? <Notice tone="bad">{error.message}</Notice> : <Empty>Loading…</Empty>;
}
