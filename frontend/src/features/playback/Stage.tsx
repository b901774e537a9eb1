import type { ReactNode, Ref } from "react";
import type { Run } from "@/shared/api/types";
import { hasNetwork, hasPictures } from "@/shared/api/watched";
import { formatCount, formatValue } from "@/shared/lib/format";
import { useVisible } from "@/shared/lib/visibility";
import { ExplorationBadge } from "./ExplorationBadge";
import { PlaybackControls } from "./PlaybackControls";
import { QValues } from "./QValues";
import { Readout, type Readers } from "./Readout";
import { Screen } from "./Screen";
import styles from "./Stage.module.css";
import { StepHistory } from "./StepHistory";
import { usePlayback, type Playback, type PlaybackSource } from "./usePlayback";

const WEIGHTS: Readers = { "weights of step": ({ step }) => formatCount(step) };
const TALLY: Readers = {
  step: ({ episode_step }) => formatCount(episode_step + 1),
  score: ({ score }) => formatValue(score),
};

interface StageLayoutProps {
  /** Attached to the part that shows frames. */
  ref: Ref<HTMLDivElement>;
  run: Run;
  playback: Playback;
  /** What is playing, or a control to choose it. */
  heading: ReactNode;
  /** Slots over the screen, under it, and beside the playback controls. */
  overlay?: ReactNode;
  trays?: ReactNode;
  tools?: ReactNode;
  charts: ReactNode;
  footer?: ReactNode;
}

/** The top of a run's page: the environment, the agent's Q-values, and the learning curves. */
export function StageLayout(props: StageLayoutProps) {
  const { ref, run, playback, heading, overlay, trays, tools, charts, footer } = props;
  const { source, frames } = playback;
  // A watched loop sends only the means of its distributions.
  const head = run.watched && source.view === "train" ? "scalar" : run.config.head.kind;
  if (!hasPictures(run)) return <div className={`card ${styles.onlyCharts}`}>{charts}</div>;
  return (
    <div className={`card ${styles.stage}`} data-distributional={head !== "scalar"}>
      <div ref={ref} className={styles.agent}>
        <section className={styles.viewer} aria-label="Environment">
          <header>
            {heading}
            <div className={styles.tally}>
              <Readout frames={frames} readers={TALLY} />
            </div>
          </header>
          <Screen run={run} playback={playback}>
            {overlay}
          </Screen>
          <div className={styles.trays}>{trays}</div>
          <footer>
            <PlaybackControls playback={playback} />
            {tools && <div className={styles.tools}>{tools}</div>}
          </footer>
        </section>
        <div className={styles.readings} data-crowded={run.actions.length > 8}>
          <QValues
            actions={run.actions}
            head={head}
            frames={frames}
            aside={
              hasNetwork(run) ? (
                <>
                  <Readout frames={frames} readers={WEIGHTS} />
                  <ExplorationBadge run={run} view={source.view} />
                </>
              ) : (
                <span className="muted small">unknown without the network</span>
              )
            }
          />
          <StepHistory
            key={JSON.stringify([source, playback.seeks])}
            title={source.view === "train" && playback.speed === null ? "Sampled steps" : "This episode"}
            frames={frames}
          />
        </div>
      </div>
      <div className={styles.charts}>{charts}</div>
      {footer && <div className={styles.footer}>{footer}</div>}
    </div>
  );
}

type StageProps = Pick<StageLayoutProps, "run" | "heading" | "charts"> & { source: PlaybackSource };

/** A stage with its own playback, for pages on which nothing else needs the frames. */
export function Stage({ source, ...rest }: StageProps) {
  const [ref, visible] = useVisible();
  return <StageLayout ref={ref} playback={usePlayback(rest.run.id, source, visible)} {...rest} />;
}
