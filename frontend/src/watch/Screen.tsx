import { useCallback, useRef } from "react";
import type { Run } from "@/api/types";
import type { Frame } from "@/stream/frame";
import styles from "./Screen.module.css";
import { useFrames } from "./useFrames";
import type { Playback } from "./usePlayback";

const DISPLAY_MS = 12;

/** Paints frames as fast as they can be decoded, and skips those that arrive meanwhile. */
function painter(canvas: HTMLCanvasElement) {
  const context = canvas.getContext("bitmaprenderer");
  let waiting: Frame | undefined;
  let busy = false;

  async function drain() {
    busy = true;
    while (waiting) {
      const { picture } = waiting;
      waiting = undefined;
      const bitmap = await createImageBitmap(picture).catch(() => null);
      if (!bitmap) continue;
      if (canvas.width !== bitmap.width) canvas.width = bitmap.width;
      if (canvas.height !== bitmap.height) canvas.height = bitmap.height;
      canvas.dataset.art ??= Math.max(bitmap.width, bitmap.height) <= 300 ? "pixels" : "smooth";
      context?.transferFromImageBitmap(bitmap);
    }
    busy = false;
  }

  return (frame: Frame) => {
    waiting = frame;
    if (!busy) void drain();
  };
}

function whyBlank(run: Run): string {
  if (run.status === "queued") return run.waiting_for ?? "Waiting for its turn…";
  if (run.status !== "running" && run.step === 0) return "This run has no weights to play.";
  return "Starting the game…";
}

export function Screen({ run, playback }: { run: Run; playback: Playback }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useFrames(
    playback.frames,
    useCallback(() => painter(canvas.current!), []),
    DISPLAY_MS,
  );
  return (
    <div className={styles.screen} data-family={run.environment.family}>
      <canvas ref={canvas} role="img" aria-label={`The agent playing ${run.environment.title}`} />
      {playback.error ? (
        <p role="status">{playback.error}</p>
      ) : (
        <p className={styles.blank}>{whyBlank(run)}</p>
      )}
    </div>
  );
}
