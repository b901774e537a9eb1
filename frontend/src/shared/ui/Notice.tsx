import { CircleAlert, Info } from "lucide-react";
import type { ReactNode } from "react";
import { describeProblem, type Problem } from "@/shared/api/errors";
import styles from "./Notice.module.css";
import { Sentence } from "./Sentence";

type Tone = "info" | "warning" | "bad";

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div className={styles.notice} data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      {tone === "info" ? <Info /> : <CircleAlert />}
      <div>{children}</div>
    </div>
  );
}

/** A paragraph for each note, and nothing while there are none. */
export function Notes({ tone, notes }: { tone: Tone; notes: string[] }) {
  if (notes.length === 0) return null;
  return (
    <Notice tone={tone}>
      {notes.map((note) => (
        <p key={note}>
          <Sentence text={note} />
        </p>
      ))}
    </Notice>
  );
}

export function Problems({ problems }: { problems: Problem[] }) {
  return <Notes tone="bad" notes={problems.map(describeProblem)} />;
}

/** An empty state, which says why there is no content. */
export function Empty({ children }: { children: ReactNode }) {
  return <div className={styles.empty}>{children}</div>;
}

/** The loading or error state of a query that has no data yet. */
export function Pending({ error }: { error: Error | null }) {
  return error ? <Notice tone="bad">{error.message}</Notice> : <Empty>Loading…</Empty>;
}
