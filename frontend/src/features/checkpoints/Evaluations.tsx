import { useQuery } from "@tanstack/react-query";
import { evaluationsQuery, isInProgress } from "@/shared/api/checkpoints";
import type { Evaluation, Run } from "@/shared/api/types";
import { formatCount, formatPercent, formatValue, plural } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { Pending } from "@/shared/ui/Notice";
import { Table } from "@/shared/ui/Table";
import { comparesWithHuman } from "./humanScore";
import { RepeatsBadge } from "./RepeatsBadge";

function Result({ run, evaluation }: { run: Run; evaluation: Evaluation }) {
  const { status, mean, normalized_score, error } = evaluation;
  if (isInProgress(evaluation)) return <Badge tone="accent">{status}</Badge>;
  if (status === "stopped") return <Badge>{status}</Badge>;
  if (status !== "completed") return <Badge tone="bad">{error ?? status}</Badge>;
  const returns = evaluation.returns.filter((score) => score !== null);
  return (
    <div className="row figures">
      <b>{formatValue(mean)}</b>
      <span className="muted small">
        {formatValue(Math.min(...returns))} to {formatValue(Math.max(...returns))}
        {normalized_score !== null &&
          comparesWithHuman(run) &&
          `, ${formatPercent(normalized_score)} of human`}
      </span>
      <RepeatsBadge distinct={evaluation.distinct_episodes} episodes={evaluation.episodes} />
    </div>
  );
}

/** The final evaluation and those asked for. Periodic ones are each checkpoint's score. */
export function Evaluations({ run }: { run: Run }) {
  const { data, error } = useQuery(evaluationsQuery(run.id));
  if (error && !data) return <Pending error={error} />;
  const evaluations = data?.filter(({ purpose }) => purpose !== "periodic");
  if (!evaluations?.length) return null;
  return (
    <>
      <h2>Evaluations</h2>
      <Table
        label="Evaluations"
        head={
          <>
            <th>Step</th>
            <th>Mean score</th>
            <th>Purpose</th>
            <th data-optional>Played</th>
          </>
        }
      >
        {evaluations.toReversed().map((evaluation) => (
          <tr key={evaluation.id}>
            <td className="figures">{formatCount(evaluation.step)}</td>
            <td>
              <Result run={run} evaluation={evaluation} />
            </td>
            <td className="muted">{evaluation.purpose}</td>
            <td className="muted" data-optional>
              {plural(evaluation.episodes, "episode")} from seed {evaluation.seed}, at ε {evaluation.epsilon}
            </td>
          </tr>
        ))}
      </Table>
    </>
  );
}
