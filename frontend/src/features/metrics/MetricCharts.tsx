import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { metricKindsQuery } from "@/shared/api/catalogue";
import { runMetricsQuery } from "@/shared/api/runs";
import type { Run } from "@/shared/api/types";
import { familyOf, layoutsOf } from "./layouts";
import styles from "./MetricCharts.module.css";
import { RunChart } from "./RunChart";

/** A chart for each of these metrics that the run has. A per-layer metric is drawn for every layer. */
export function MetricCharts({ run, names }: { run: Run; names: string[] }) {
  const { data: metrics } = useQuery(runMetricsQuery(run.id));
  const { data: kinds } = useQuery(metricKindsQuery);
  const families = names.map(familyOf).join("\n");
  const layouts = useMemo(() => {
    const wanted = metrics?.filter(({ name }) => families.split("\n").includes(familyOf(name)));
    return layoutsOf(wanted ?? [], kinds ?? []);
  }, [metrics, kinds, families]);
  return (
    <div className={styles.several}>
      {layouts.map((layout) => (
        <div key={layout.family} className="card">
          <RunChart run={run} layout={layout} />
        </div>
      ))}
    </div>
  );
}
