import { useEffect, useRef } from "react";
import type { FrameHeader } from "@/api/types";
import { useTheme } from "@/lib/theme";
import { PanelTitle } from "@/ui/PanelTitle";
import { MOVES_SHOWN, movesPainter } from "./drawMoves";
import styles from "./Stage.module.css";
import type { Frames } from "./usePlayback";

const REDRAW_MS = 66;
const HELP =
  "The latest moves, newest on the right. Max Q rises as a reward nears, and the TD error spikes when the agent is surprised.";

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
    let redraw: ReturnType<typeof setTimeout> | undefined;
    const resizes = new ResizeObserver(() => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      paint = movesPainter(canvas, actionCount);
      paint(moves.current);
    });
    resizes.observe(canvas);
    const unsubscribe = frames.subscribe(() => {
      moves.current = [...moves.current.slice(1 - MOVES_SHOWN), frames.get()!];
      redraw ??= setTimeout(() => {
        redraw = undefined;
        paint(moves.current);
      }, REDRAW_MS);
    });
    return () => {
      resizes.disconnect();
      unsubscribe();
      clearTimeout(redraw);
    };
  }, [frames, actionCount, theme]);

  return (
    <section className={styles.strip}>
      <PanelTitle title={title} help={HELP} />
      <canvas ref={ref} role="img" aria-label="Max Q, TD error, reward and action of the latest moves" />
    </section>
  );
}
