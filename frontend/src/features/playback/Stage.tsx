import type { ReactNode, Ref } from "react";
import type { Run } from "@/shared/api/types";
import { formatCount, formatValue } from "@/shared/lib/format";
import { useSeen } from "@/shared/lib/visibility";
import { Exploration } from "./Exploration";
import { MoveStrip } from "./MoveStrip";
import { QValues } from "./QValues";
import { Readout, type Figures } from "./Readout";
import { Screen } from "./Screen";
import styles from "./Stage.module.css";
import { Transport } from "./Transport";
import { usePlayback, type Playback, type Source } from "./usePlayback";

const WEIGHTS: Figures = { "weights of step": ({ step }) => formatCount(step) };
const TALLY: Figures = {
  move: ({ episode_step }) => formatCount(episode_step + 1),
  score: ({ score }) => formatValue(score),
};

interface StageLayoutProps {
  /** Gets the part that shows frames. */
  ref: Ref<HTMLDivElement>;
  run: Run;
  playback: Playback;
  /** What is playing, or the means to choose it. */
  heading: ReactNode;
  /** Laid over the game, put under it, and put beside its transport. */
  overlay?: ReactNode;
  trays?: ReactNode;
  tools?: ReactNode;
  charts: ReactNode;
  footer?: ReactNode;
}

/** The game, what the agent thinks of it, and whether it is getting better. */
export function StageLayout(props: StageLayoutProps) {
  const { ref, run, playback, heading, overlay, trays, tools, charts, footer } = props;
  const { source, frames } = playback;
  return (
    <div className={`card ${styles.stage}`}>
      <div ref={ref} className={styles.agent}>
        <section className={styles.game} aria-label="Game">
          <header>
            {heading}
            <div className={styles.tally}>
              <Readout frames={frames} figures={TALLY} />
            </div>
          </header>
          <Screen run={run} playback={playback}>
            {overlay}
          </Screen>
          <div className={styles.trays}>{trays}</div>
          <footer>
            <Transport playback={playback} />
            {tools && <div className={styles.tools}>{tools}</div>}
          </footer>
        </section>
        <div className={styles.mind} data-crowded={run.actions.length > 8}>
          <QValues
            actions={run.actions}
            frames={frames}
            aside={
              <>
                <Readout frames={frames} figures={WEIGHTS} />
                <Exploration run={run} view={source.view} />
              </>
            }
          />
          <MoveStrip
            key={JSON.stringify([source, playback.seeks])}
            title={source.view === "train" && playback.speed === null ? "Sampled moves" : "This episode"}
            frames={frames}
            actionCount={run.actions.length}
          />
        </div>
      </div>
      <div className={styles.charts}>{charts}</div>
      {footer && <div className={styles.footer}>{footer}</div>}
    </div>
  );
}

type StageProps = Pick<StageLayoutProps, "run" | "heading" | "charts"> & { source: Source };

/** A stage whose game nothing else on the page follows. */
export function Stage({ source, ...rest }: StageProps) {
  const [ref, seen] = useSeen();
  return <StageLayout ref={ref} playback={usePlayback(rest.run.id, source, seen)} {...rest} />;
}
