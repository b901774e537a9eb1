import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { Link } from "wouter";
import { sizeOf } from "@/features/experiments/counts";
import { ExperimentProgress } from "@/features/experiments/ExperimentProgress";
import styles from "@/features/experiments/Experiments.module.css";
import { experimentsQuery } from "@/shared/api/experiments";
import { useCanControl } from "@/shared/api/system";
import { formatTime } from "@/shared/lib/format";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import { Badge } from "@/shared/ui/Badge";
import { buttonClass } from "@/shared/ui/Button";
import { Empty, Pending } from "@/shared/ui/Notice";
import { Pager, Table } from "@/shared/ui/Table";

const LIMIT = 50;

const HEAD = (
  <>
    <th>Name</th>
    <th data-optional>Size</th>
    <th>Runs</th>
    <th data-numeric data-optional>
      Created
    </th>
  </>
);

export function ExperimentsPage() {
  const canControl = useCanControl();
  const [state, change] = useUrlState({ offset: "0" });
  const offset = wholeNumber(state.offset) ?? 0;
  const { data: page, error } = useQuery(experimentsQuery({ limit: LIMIT, offset }));
  return (
    <>
      <title>Experiments · qscope</title>
      <header className="row spread">
        <div>
          <h1>Experiments</h1>
          <p className="muted">One run proves nothing. An experiment runs each variant on several seeds.</p>
        </div>
        {canControl && (
          <Link href="/experiments/new" className={buttonClass()}>
            <Plus /> New experiment
          </Link>
        )}
      </header>
      {!page && <Pending error={error} />}
      {page?.total === 0 && (
        <Empty>
          <p>
            There are none yet. Design your own, or start with a <Link href="/lessons">lesson</Link>.
          </p>
        </Empty>
      )}
      {page && page.items.length > 0 && (
        <Table label="Experiments" head={HEAD}>
          {page.items.map((experiment) => (
            <tr key={experiment.id}>
              <td className={styles.title}>
                <Link href={`/experiments/${experiment.id}`}>{experiment.name}</Link>{" "}
                {experiment.lesson && <Badge>lesson</Badge>}
              </td>
              <td data-optional>{sizeOf(experiment)}</td>
              <td>
                <ExperimentProgress experiment={experiment} />
              </td>
              <td data-numeric data-optional>
                {formatTime(experiment.created_at)}
              </td>
            </tr>
          ))}
        </Table>
      )}
      <Pager
        offset={offset}
        limit={LIMIT}
        total={page?.total ?? 0}
        onChange={(next) => change({ offset: String(next) })}
      />
    </>
  );
}
