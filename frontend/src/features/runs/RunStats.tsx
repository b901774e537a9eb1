import type { ReactNode } from "react";
import { comparesWithHuman } from "@/features/checkpoints/humanScore";
import { RepeatsBadge } from "@/features/checkpoints/RepeatsBadge";
import type { Run } from "@/shared/api/types";
import { totalSteps } from "@/shared/api/watched";
import { formatCount, formatDuration, formatPercent, formatValue } from "@/shared/lib/format";
import { Meter } from "@/shared/ui/Meter";
import styles from "./RunStats.module.css";

type Stat = [value: string, label: string, caveat?: ReactNode];

function statsOf(run: Run): Stat[] {
  const speed = run.steps_per_second;
  if (run.status === "running" && run.activity !== "scoring") {
    const total = totalSteps(run);
    const shown: Stat[] = [[formatCount(speed), "steps/s"]];
    if (total !== null) shown.push([speed ? formatDuration((total - run.step) / speed) : "–", "left"]);
    return shown;
  }
  if (run.status === "queued") return [[formatCount(run.queue_position), "in the queue"]];
  const shown: Stat[] = [[formatDuration(run.train_seconds), "training"]];
  const repeats = <RepeatsBadge distinct={run.final_distinct_episodes} episodes={run.final_episodes} />;
  if (run.final_score !== null) shown.push([formatValue(run.final_score), "final score", repeats]);
  if (run.normalized_score !== null && comparesWithHuman(run))
    shown.push([formatPercent(run.normalized_score), "of human"]);
  return shown;
}

/** How far a run has come: its speed and time left while it trains, and its result afterwards. */
export function RunStats({ run }: { run: Run }) {
  const total = totalSteps(run);
  const count: Stat[] = total === null ? [[formatCount(run.step), "steps"]] : [];
  return (
    <div className={`figures ${styles.vitals}`}>
      {total !== null && (
        <div className={styles.progress}>
          <span>
            <b>{formatCount(run.step)}</b> / {formatCount(total)} steps
          </span>
          <Meter label="Progress" share={run.step / total} />
        </div>
      )}
      {[...count, ...statsOf(run)].map(([value, label, caveat]) => (
        <div key={label} className={styles.reading}>
          <span className={styles.figure}>
            <b>{value}</b> {caveat}
          </span>{" "}
          {label}
        </div>
      ))}
    </div>
  );
}
