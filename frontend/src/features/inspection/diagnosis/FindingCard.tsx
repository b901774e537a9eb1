import { GitFork, Info, TriangleAlert } from "lucide-react";
import { stringify } from "yaml";
import { MetricCharts } from "@/features/metrics/MetricCharts";
import { TuneButton } from "@/features/tuning/TuneButton";
import { problemsOf } from "@/shared/api/errors";
import { useRemedy, type InspectionSubject } from "@/shared/api/inspection";
import { useCanControl } from "@/shared/api/system";
import type { Finding } from "@/shared/api/types";
import { hasAgent } from "@/shared/api/watched";
import { Button } from "@/shared/ui/Button";
import { Problems } from "@/shared/ui/Notice";
import styles from "./Diagnosis.module.css";

/** The score has stalled or fallen, and no one setting is clearly to blame. */
const TUNABLE: Finding["kind"][] = ["not_started", "unsolved", "forgetting", "overestimation", "one_action"];

export function FindingCard({ subject, finding }: { subject: InspectionSubject; finding: Finding }) {
  const { kind, severity, title, explanation, evidence, remedy } = finding;
  const canControl = useCanControl();
  const fork = useRemedy(subject);
  return (
    <article className={`card padded ${styles.finding}`} data-severity={severity} aria-label={title}>
      <div className="stack">
        <h3>
          {severity === "warning" ? <TriangleAlert aria-label="Warning" /> : <Info aria-label="Note" />}{" "}
          {title}
        </h3>
        <p>{explanation}</p>
        <div>
          <h4>Evidence</h4>
          {evidence.map(({ text }, index) => (
            <p key={index} className="figures">
              {text}
            </p>
          ))}
        </div>
        <div className={styles.remedy}>
          <h4>What to try</h4>
          <p>{remedy.text}</p>
          <pre>{stringify(remedy.changes)}</pre>
          {canControl && hasAgent(subject.run) && (
            <div className="row">
              <Button
                tone="primary"
                icon={GitFork}
                disabled={fork.isPending}
                onClick={() => fork.mutate(kind)}
              >
                Fork with this change
              </Button>
              {TUNABLE.includes(kind) && <TuneButton run={subject.run} />}
            </div>
          )}
          <Problems problems={problemsOf(fork.error)} />
        </div>
      </div>
      <MetricCharts run={subject.run} names={evidence.flatMap(({ metrics }) => metrics)} />
    </article>
  );
}
