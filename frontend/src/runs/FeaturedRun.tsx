import { SCORE, TD_ERROR } from "@/charts/layouts";
import { RunChart } from "@/charts/RunChart";
import { RunHeader } from "@/run/RunHeader";
import { RunNotice } from "@/run/RunNotice";
import { isActive } from "@/run/status";
import { LiveRun } from "@/stream/LiveRun";
import { Stage } from "@/watch/Stage";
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
              source={{ view: "play" }}
              heading={<h2>{isActive(run) ? "Latest agent" : "Best checkpoint"}</h2>}
              charts={[SCORE, TD_ERROR].map((layout) => (
                <RunChart key={layout.family} run={run} layout={layout} />
              ))}
            />
          </>
        )}
      </LiveRun>
    </section>
  );
}
