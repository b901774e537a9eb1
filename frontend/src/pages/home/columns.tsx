import type { ReactNode } from "react";
import { Link } from "wouter";
import { RepeatsBadge } from "@/features/checkpoints/RepeatsBadge";
import { StatusBadge } from "@/features/runs/StatusBadge";
import type { Run, RunFilter } from "@/shared/api/types";
import { totalSteps } from "@/shared/api/watched";
import { formatBytes, formatCompact, formatTime, formatValue } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import styles from "./Runs.module.css";

interface Column {
  sort: NonNullable<RunFilter["sort"]>;
  title: string;
  cell: (run: Run) => ReactNode;
  numeric?: true;
  optional?: true;
}

const nameCell = (run: Run) => (
  <div className={styles.name}>
    <Link href={`/runs/${run.id}`} title={run.notes || run.name}>
      {run.name}
    </Link>
    {run.tags.slice(0, 3).map((tag) => (
      <Badge key={tag}>{tag}</Badge>
    ))}
  </div>
);

const stepsCell = (run: Run) => (
  <>
    {formatCompact(run.step)}{" "}
    {totalSteps(run) !== null && <span className="muted">/ {formatCompact(run.config.total_steps)}</span>}
  </>
);

const finalScoreCell = (run: Run) => (
  <>
    <RepeatsBadge brief distinct={run.final_distinct_episodes} episodes={run.final_episodes} />{" "}
    {formatValue(run.final_score)}
  </>
);

export const COLUMNS: Column[] = [
  { sort: "name", title: "Name", cell: nameCell },
  { sort: "env", title: "Environment", cell: (run) => run.environment.title, optional: true },
  { sort: "status", title: "Status", cell: (run) => <StatusBadge run={run} /> },
  { sort: "step", title: "Steps", cell: stepsCell, numeric: true, optional: true },
  {
    sort: "recent_return",
    title: "Recent score",
    cell: (run) => formatValue(run.recent_return),
    numeric: true,
    optional: true,
  },
  { sort: "final_score", title: "Final score", cell: finalScoreCell, numeric: true },
  {
    sort: "size_bytes",
    title: "Size",
    cell: (run) => formatBytes(run.size_bytes),
    numeric: true,
    optional: true,
  },
  {
    sort: "created_at",
    title: "Created",
    cell: (run) => formatTime(run.created_at),
    numeric: true,
    optional: true,
  },
];
