import { orderBy } from "lodash-es";
import { Link } from "wouter";
import { STATUS_TONES } from "@/features/runs/StatusBadge";
import type { SearchSummary, TrialSummary } from "@/shared/api/types";
import { formatPercent, formatValue } from "@/shared/lib/format";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import { Badge } from "@/shared/ui/Badge";
import { Pager, Table } from "@/shared/ui/Table";
import { showSetting } from "./trials";

const LIMIT = 10;
const TONES = { ...STATUS_TONES, pruned: "muted", diverged: "bad" } as const;
const ORDER: TrialSummary["state"][] = ["running", "paused", "completed", "queued", "pruned"];

/** Those in training come first, and then the best. */
export function TrialTable({ search }: { search: SearchSummary }) {
  const [state, change] = useUrlState({ offset: "0" });
  const offset = wholeNumber(state.offset) ?? 0;
  const paths = Object.keys(search.space);
  const trials = orderBy(
    search.trials,
    [
      (trial) => (ORDER.includes(trial.state) ? ORDER.indexOf(trial.state) : ORDER.length),
      ({ number }) => number === search.best?.trial,
      ({ score, step }) => score ?? step,
    ],
    ["asc", "desc", "desc"],
  );
  const head = (
    <>
      <th>Trial</th>
      <th>State</th>
      <th data-numeric>Trained</th>
      <th data-numeric>Score</th>
      {paths.map((path) => (
        <th key={path} data-numeric data-optional>
          {path}
        </th>
      ))}
    </>
  );
  return (
    <>
      <Table label="Trials" head={head}>
        {trials.slice(offset, offset + LIMIT).map((trial) => (
          <tr key={trial.number}>
            <td>
              <Link href={`/runs/${trial.run_id}`}>Trial {trial.number}</Link>
            </td>
            <td>
              <Badge tone={TONES[trial.state]}>{trial.state}</Badge>
            </td>
            <td data-numeric>{formatPercent(trial.step / trial.total_steps)}</td>
            <td data-numeric>
              <b>{formatValue(trial.score)}</b>
            </td>
            {paths.map((path) => (
              <td key={path} data-numeric data-optional>
                {showSetting(trial.changes[path])}
              </td>
            ))}
          </tr>
        ))}
      </Table>
      <Pager
        offset={offset}
        limit={LIMIT}
        total={trials.length}
        onChange={(next) => change({ offset: String(next) })}
      />
    </>
  );
}
