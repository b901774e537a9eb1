import { throttle } from "lodash-es";
import { useEffect, useRef, type ReactNode } from "react";
import { READABLE_MS, type Frames } from "@/features/playback/useFrames";
import { useTheme } from "@/shared/lib/theme";
import type { Frame } from "@/shared/stream/frame";
import { ridgePainter, type Lane } from "./paintRidges";
import styles from "./Ridges.module.css";
import { ridgeScenes } from "./ridgeScene";

const EASING_TICK_MS = 30;

function lanesUnder(canvas: HTMLCanvasElement): Lane[] {
  const { x, y } = canvas.getBoundingClientRect();
  return [...canvas.parentElement!.querySelectorAll("[data-lane]")].map((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return { left: left - x, right: right - x, top: top - y, bottom: Math.round(bottom - y) };
  });
}

interface RidgesProps {
  head: "categorical" | "quantile";
  frames: Frames;
  /** Elements with `data-lane` among them say where each listed action is drawn. If only one has, all share it. */
  children: ReactNode;
}

/** Each action's distribution of returns, live, on a canvas that lies over `children`. */
export function Ridges({ head, frames, children }: RidgesProps) {
  const ref = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();

  useEffect(() => {
    const canvas = ref.current!;
    const scenes = ridgeScenes(head);
    let paint: ReturnType<typeof ridgePainter> | undefined;
    let nextTick: number | undefined;

    function draw() {
      clearTimeout(nextTick);
      const scene = scenes.sceneAt(performance.now());
      if (scene) paint?.(scene);
      if (scene?.isMoving) nextTick = setTimeout(draw, EASING_TICK_MS);
    }
    const show = throttle((frame: Frame) => {
      scenes.setFrame(frame, performance.now());
      draw();
    }, READABLE_MS);
    const resizes = new ResizeObserver(() => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      paint = ridgePainter(canvas, lanesUnder(canvas));
      draw();
    });
    resizes.observe(canvas);
    resizes.observe(canvas.parentElement!.querySelector("[data-lane]")!);
    const unsubscribe = frames.subscribe((frame) => frame && show(frame));
    return () => {
      unsubscribe();
      resizes.disconnect();
      show.cancel();
      clearTimeout(nextTick);
    };
  }, [head, frames, theme]);

  return (
    <div className={styles.ridges}>
      {children}
      <canvas ref={ref} role="img" aria-label="Each action's distribution of returns" />
    </div>
  );
}
