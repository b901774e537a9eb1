import { useEffect, useRef } from "react";
import { throttle } from "lodash-es";
import type { FrameHeader } from "@/shared/api/types";
import { useTheme } from "@/shared/lib/theme";
import { PanelTitle } from "@/shared/ui/PanelTitle";
import { MOVES_SHOWN, movesPainter } from "./drawMoves";
import styles from "./Stage.module.css";
import { READABLE_MS, type Frames } from "./useFrames";

const HELP =
  "The latest moves, newest on the right. Max Q rises as a reward nears, and the TD error spikes when the agent is surprised.";

/** A game that is held still sends its frame again when other extras are asked for. */
const isSentAgain = (frame: FrameHeader, last?: FrameHeader) =>
  frame.episode_step === last?.episode_step &&
  frame.step === last.step &&
  frame.action === last.action &&
  !last.done;

export function MoveStrip({
  title,
  frames,
  actionCount,
}: {
  title: string;
  frames: Frames;
  actionCount: number;
}) {
  const ref = useRef<HTMLCanvasElement>(null);
  const moves = useRef<FrameHeader[]>([]);
  const theme = useTheme();

  useEffect(() => {
    const canvas = ref.current!;
    let paint = movesPainter(canvas, actionCount);
    const redraw = throttle(() => paint(moves.current), READABLE_MS);
    const resizes = new ResizeObserver(() => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      paint = movesPainter(canvas, actionCount);
      paint(moves.current);
    });
    resizes.observe(canvas);
    const unsubscribe = frames.listen(() => {
      const [frame, last] = [frames.get()!, moves.current.at(-1)];
      if (!isSentAgain(frame, last)) moves.current = [...moves.current.slice(1 - MOVES_SHOWN), frame];
      redraw();
    });
    return () => {
      resizes.disconnect();
      unsubscribe();
      redraw.cancel();
    };
  }, [frames, actionCount, theme]);

  return (
    <section className={styles.strip}>
      <PanelTitle title={title} help={HELP} />
      <canvas ref={ref} role="img" aria-label="Max Q, TD error, reward and action of the latest moves" />
    </section>
  );
}
