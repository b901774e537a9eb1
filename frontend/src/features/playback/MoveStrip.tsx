import { useEffect, useRef } from "react";
import type { FrameHeader } from "@/shared/api/types";
import { useTheme } from "@/shared/lib/theme";
import { createTicker } from "@/shared/lib/ticker";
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
    const redraw = createTicker(READABLE_MS);
    const stopPainting = redraw.ticks.subscribe(() => paint(moves.current));
    const resizes = new ResizeObserver(() => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      paint = movesPainter(canvas, actionCount);
      paint(moves.current);
    });
    resizes.observe(canvas);
    const unsubscribe = frames.subscribe(() => {
      const [frame, last] = [frames.get()!, moves.current.at(-1)];
      if (!isSentAgain(frame, last)) moves.current = [...moves.current.slice(1 - MOVES_SHOWN), frame];
      redraw.request();
    });
    return () => {
      resizes.disconnect();
      unsubscribe();
      stopPainting();
    };
  }, [frames, actionCount, theme]);

  return (
    <section className={styles.strip}>
      <PanelTitle title={title} help={HELP} />
      <canvas ref={ref} role="img" aria-label="Max Q, TD error, reward and action of the latest moves" />
    </section>
  );
}
