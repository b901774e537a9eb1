import type { ReactNode } from "react";
import { Repeats } from "@/features/checkpoints/Repeats";
import type { Run } from "@/shared/api/types";
import { formatCount, formatDuration, formatPercent, formatValue } from "@/shared/lib/format";
import { Meter } from "@/shared/ui/Meter";
import styles from "./Vitals.module.css";

type Reading = [figure: string, label: string, caveat?: ReactNode];

function readings(run: Run): Reading[] {
  const speed = run.steps_per_second;
  if (run.status === "running" && run.activity !== "scoring") {
    return [
      [formatCount(speed), "steps/s"],
      [speed ? formatDuration((run.config.total_steps - run.step) / speed) : "–", "left"],
    ];
  }
  if (run.status === "queued") return [[formatCount(run.queue_position), "in the queue"]];
  const shown: Reading[] = [[formatDuration(run.train_seconds), "training"]];
  const repeats = <Repeats distinct={run.final_distinct_episodes} episodes={run.final_episodes} />;
  if (run.final_score !== null) shown.push([formatValue(run.final_score), "final score", repeats]);
  if (run.normalized_score !== null) shown.push([formatPercent(run.normalized_score), "of human"]);
  return shown;
}

/** How far a run has come: its speed and time left while it trains, and its result afterwards. */
export function Vitals({ run }: { run: Run }) {
  const total = run.config.total_steps;
  return (
    <div className={`figures ${styles.vitals}`}>
      <div className={styles.progress}>
        <span>
          <b>{formatCount(run.step)}</b> / {formatCount(total)} steps
        </span>
        <Meter label="Progress" share={run.step / total} />
      </div>
      {readings(run).map(([figure, label, caveat]) => (
        <div key={label} className={styles.reading}>
          <span className={styles.figure}>
            <b>{figure}</b> {caveat}
          </span>{" "}
          {label}
        </div>
      ))}
    </div>
  );
}
