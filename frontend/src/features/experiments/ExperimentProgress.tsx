import { STATUSES } from "@/shared/api/runStatus";
import type { ExperimentHeading } from "@/shared/api/types";
import { Meter } from "@/shared/ui/Meter";
import { countOf } from "./counts";
import styles from "./Experiments.module.css";

export function ExperimentProgress({ experiment }: { experiment: ExperimentHeading }) {
  const ended = countOf(experiment, "completed", "stopped", "failed");
  const counts = STATUSES.filter((status) => countOf(experiment, status) > 0).map(
    // A run that diverged has the status of one that failed.
    (status) => `${countOf(experiment, status)} ${status === "failed" ? "failed or diverged" : status}`,
  );
  return (
    <div className={`muted figures ${styles.progress}`}>
      <Meter label="Runs ended" share={ended / countOf(experiment, ...STATUSES)} />
      <span>{counts.join(" · ")}</span>
    </div>
  );
}
