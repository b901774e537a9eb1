import { useQuery } from "@tanstack/react-query";
import { runMetricsQuery } from "@/shared/api/runs";
import type { Run } from "@/shared/api/types";
import { Empty, Pending } from "@/shared/ui/Notice";
import { MetricCharts } from "./MetricCharts";

export function ChartsTab({ run }: { run: Run }) {
  const { data: metrics, error } = useQuery(runMetricsQuery(run.id));
  if (!metrics) return <Pending error={error} />;
  if (metrics.length === 0) return <Empty>Charts appear here once the run has trained a little.</Empty>;
  return (
    <div className="stack">
      <MetricCharts run={run} names={metrics.map(({ name }) => name)} />
      <p className="muted small">
        Every chart runs along agent steps. Drag across one to zoom them all, and double-click to zoom out.
      </p>
    </div>
  );
}
