import { useCallback, useRef, type ReactNode } from "react";
import { waitingText } from "@/shared/api/runStatus";
import type { Run } from "@/shared/api/types";
import { framePainter } from "./paintFrames";
import styles from "./Screen.module.css";
import { useFrames } from "./useFrames";
import type { Playback } from "./usePlayback";

const DISPLAY_MS = 12;

function whyBlank(run: Run): string {
  if (run.status === "queued") return waitingText(run);
  if (run.status !== "running" && run.step === 0) return "This run has no weights to play.";
  return "Starting the environment…";
}

interface ScreenProps {
  run: Run;
  playback: Playback;
  /** Laid over the picture. */
  children?: ReactNode;
}

export function Screen({ run, playback, children }: ScreenProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const overlay = useRef<HTMLCanvasElement>(null);
  useFrames(
    playback.frames,
    useCallback(() => framePainter(canvas.current!, overlay.current!), []),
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
      <canvas ref={overlay} className={styles.overlay} role="img" aria-label="Saliency" hidden />
      {children}
    </div>
  );
}
