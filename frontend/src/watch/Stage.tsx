import type { ReactNode } from "react";
import { useCanControl } from "@/api/system";
import type { Run } from "@/api/types";
import { formatCount, formatValue } from "@/lib/format";
import { useSeen } from "@/lib/visibility";
import { Exploration } from "./Exploration";
import { MoveStrip } from "./MoveStrip";
import { QValues } from "./QValues";
import { Readout, type Figures } from "./Readout";
import { Screen } from "./Screen";
import styles from "./Stage.module.css";
import { Transport } from "./Transport";
import { usePlayback, type Source } from "./usePlayback";

const WEIGHTS: Figures = { "weights of step": ({ step }) => formatCount(step) };
const TALLY: Figures = {
  move: ({ episode_step }) => formatCount(episode_step + 1),
  score: ({ score }) => formatValue(score),
};

interface StageProps {
  run: Run;
  source: Source;
  /** What is playing, or the means to choose it. */
  heading: ReactNode;
  charts: ReactNode;
  footer?: ReactNode;
}

/** The game, what the agent thinks of it, and whether it is getting better. */
export function Stage({ run, source, heading, charts, footer }: StageProps) {
  const [ref, seen] = useSeen();
  const playback = usePlayback(run.id, source, seen);
  const { frames } = playback;
  const canControl = useCanControl();
  return (
    <div className={`card ${styles.stage}`}>
      <div ref={ref} className={styles.agent}>
        <section className={styles.game} aria-label="Game">
          <header>
            {heading}
            <Readout frames={frames} figures={WEIGHTS} />
          </header>
          <Screen run={run} playback={playback} />
          <footer>
            {canControl && <Transport key={source.view} view={source.view} playback={playback} />}
            <div className={styles.tally}>
              <Readout frames={frames} figures={TALLY} />
            </div>
          </footer>
        </section>
        <div className={styles.mind} data-crowded={run.actions.length > 8}>
          <QValues
            actions={run.actions}
            frames={frames}
            exploration={<Exploration run={run} view={source.view} />}
          />
          <MoveStrip
            key={`${source.view} ${source.checkpoint}`}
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
