import { stageLayouts } from "@/features/metrics/layouts";
import { RunChart } from "@/features/metrics/RunChart";
import { Stage } from "@/features/playback/Stage";
import { RunHeader } from "@/features/runs/RunHeader";
import { RunNotice } from "@/features/runs/RunNotice";
import { isActive } from "@/shared/api/runStatus";
import { defaultView, hasAgent } from "@/shared/api/watched";
import { LiveRun } from "@/shared/stream/LiveRun";
import styles from "./Runs.module.css";

export function FeaturedRun({ id }: { id: number }) {
  return (
    <section className={`stack ${styles.featured}`} aria-label="Newest run">
      <LiveRun id={id}>
        {(run) => (
          <>
            <RunHeader run={run} linked />
            <RunNotice run={run} />
            <Stage
              run={run}
              source={{ view: defaultView(run) }}
              heading={
                <h2>{!hasAgent(run) ? "Training" : isActive(run) ? "Latest agent" : "Best checkpoint"}</h2>
              }
              charts={stageLayouts(run)
                .slice(0, 2)
                .map((layout) => (
                  <RunChart key={layout.family} run={run} layout={layout} />
                ))}
            />
          </>
        )}
      </LiveRun>
    </section>
  );
}
