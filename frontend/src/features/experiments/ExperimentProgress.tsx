import { STATUSES } from "@/shared/api/runStatus";
import type { ExperimentHeading, Status } from "@/shared/api/types";
import { Meter } from "@/shared/ui/Meter";
import { countOf, shareDone } from "./counts";
import styles from "./Experiments.module.css";

export function ExperimentProgress({ experiment }: { experiment: ExperimentHeading }) {
  // A run that diverged has the status of one that failed, and a pruned one that of one that was stopped.
  const names: Partial<Record<Status, string>> = {
    failed: "failed or diverged",
    stopped: experiment.search ? "pruned or stopped" : "stopped",
  };
  const counts = STATUSES.filter((status) => countOf(experiment, status) > 0).map(
    (status) => `${countOf(experiment, status)} ${names[status] ?? status}`,
  );
  return (
    <div className={`muted figures ${styles.progress}`}>
      <Meter label="Runs ended" share={shareDone(experiment)} />
      <span>{counts.join(" · ")}</span>
    </div>
  );
}
