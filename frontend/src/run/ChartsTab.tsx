import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { metricKindsQuery } from "@/api/catalogue";
import { runMetricsQuery } from "@/api/runs";
import type { Run } from "@/api/types";
import { layoutsOf } from "@/charts/layouts";
import { RunChart } from "@/charts/RunChart";
import { Empty, Pending } from "@/ui/Notice";
import styles from "./RunPage.module.css";

export function ChartsTab({ run }: { run: Run }) {
  const { data: metrics, error } = useQuery(runMetricsQuery(run.id));
  const { data: kinds } = useQuery(metricKindsQuery);
  const layouts = useMemo(() => metrics && kinds && layoutsOf(metrics, kinds), [metrics, kinds]);
  if (!layouts) return <Pending error={error} />;
  if (layouts.length === 0) return <Empty>Charts appear here once the run has trained a little.</Empty>;
  return (
    <div className="stack">
      <div className={styles.charts}>
        {layouts.map((layout) => (
          <div key={layout.family} className="card">
            <RunChart run={run} layout={layout} />
          </div>
        ))}
      </div>
      <p className="muted small">
        Every chart runs along agent steps. Drag across one to zoom them all, and double-click to zoom out.
      </p>
    </div>
  );
}
