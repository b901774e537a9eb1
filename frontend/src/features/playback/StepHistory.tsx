import { useEffect, useRef } from "react";
import { throttle } from "lodash-es";
import type { FrameHeader } from "@/shared/api/types";
import { useTheme } from "@/shared/lib/theme";
import { PanelTitle } from "@/shared/ui/PanelTitle";
import { STEPS_SHOWN, stepsPainter } from "./paintSteps";
import styles from "./Stage.module.css";
import { READABLE_MS, type Frames } from "./useFrames";

const HELP =
  "The latest steps, newest on the right. Max Q rises as a reward nears, and the TD error spikes when the agent is surprised.";

/** While playback is held or has ended, the server resends the frame whenever the extras change. */
const isSentAgain = (frame: FrameHeader, last?: FrameHeader) =>
  frame.episode_step === last?.episode_step &&
  frame.step === last.step &&
  frame.action === last.action &&
  !(last.done && last.episode_step === 0); // one-step episodes do follow each other

export function StepHistory({ title, frames }: { title: string; frames: Frames }) {
  const ref = useRef<HTMLCanvasElement>(null);
  const steps = useRef<FrameHeader[]>([]);
  const theme = useTheme();

  useEffect(() => {
    const canvas = ref.current!;
    let paint = stepsPainter(canvas);
    const redraw = throttle(() => paint(steps.current), READABLE_MS);
    const resizes = new ResizeObserver(() => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      paint = stepsPainter(canvas);
      paint(steps.current);
    });
    resizes.observe(canvas);
    const unsubscribe = frames.listen(() => {
      const [frame, last] = [frames.get()!, steps.current.at(-1)];
      if (!isSentAgain(frame, last)) steps.current = [...steps.current.slice(1 - STEPS_SHOWN), frame];
      redraw();
    });
    return () => {
      resizes.disconnect();
      unsubscribe();
      redraw.cancel();
    };
  }, [frames, theme]);

  return (
    <section className={styles.strip}>
      <PanelTitle title={title} help={HELP} />
      <canvas ref={ref} role="img" aria-label="Max Q, TD error, reward and action of the latest steps" />
    </section>
  );
}
