import { useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { QueryView } from "@/features/inspection/QueryView";
import { ViewHeader } from "@/features/inspection/ViewHeader";
import { pickedSubject, type RunViewProps } from "@/features/playback/subjects";
import { TuneButton } from "@/features/tuning/TuneButton";
import { diagnosisQuery, isLive } from "@/shared/api/inspection";
import { useCanControl } from "@/shared/api/system";
import { formatCount } from "@/shared/lib/format";
import { Empty } from "@/shared/ui/Notice";
import { Section } from "@/shared/ui/Section";
import styles from "./Diagnosis.module.css";
import { FindingCard } from "./FindingCard";

export function DiagnosisTab(props: RunViewProps) {
  const subject = pickedSubject(props);
  const query = useQuery({ ...diagnosisQuery(subject), refetchInterval: isLive(subject) && 3000 });
  const canTune = useCanControl() && !props.run.watched;
  return (
    <div className="stack">
      <ViewHeader title="Is anything wrong?">
        {query.data && (
          <span className="muted small figures">
            Judged by what was recorded up to step {formatCount(query.data.step)}
          </span>
        )}
      </ViewHeader>
      <QueryView query={query}>
        {({ findings, clear }) => (
          <>
            {findings.length + clear.length === 0 && (
              <Empty>This run has recorded no training to judge.</Empty>
            )}
            {findings.length === 0 && clear.length > 0 && (
              <div className={`card padded ${styles.healthy}`} role="status">
                <CircleCheck />
                <div>
                  <b>Nothing looks wrong</b>
                  <p className="muted">
                    The run shows none of the{" "}
                    {props.run.watched
                      ? "failures that can be seen from outside its loop"
                      : "common ways in which DQN fails"}
                    .{canTune && " Other settings may still score higher."}
                  </p>
                </div>
                {canTune && <TuneButton run={props.run} />}
              </div>
            )}
            {findings.map((finding) => (
              <FindingCard key={finding.kind} subject={subject} finding={finding} />
            ))}
            {clear.length > 0 && (
              <Section title="Looked for, and not found">
                <ul className={styles.clear}>
                  {clear.map(({ kind, title }) => (
                    <li key={kind}>
                      <CircleCheck /> {title}
                    </li>
                  ))}
                </ul>
              </Section>
            )}
            {props.run.watched && (
              <p className="muted small">
                The checks of its layers and its replay need a run that qscope trains. Some others need the
                loop to log <code>epsilon</code>, <code>learning_rate</code> or <code>grad_norm</code>.
              </p>
            )}
          </>
        )}
      </QueryView>
    </div>
  );
}
