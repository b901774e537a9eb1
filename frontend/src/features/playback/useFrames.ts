import type { ReadableAtom } from "nanostores";
import { useCallback, useEffect, useState } from "react";
import { throttle } from "lodash-es";
import type { Frame } from "@/shared/stream/frame";

/** The newest frame. Views subscribe and draw it themselves, outside React's render cycle. */
export type Frames = ReadableAtom<Frame | null>;

/** Numbers that change faster than this cannot be read, and cost the trainer CPU time. */
export const READABLE_MS = 50;

/** Draws the newest frame, at most once in `periodMs`. `makeDrawer` must be the same on every render. */
export function useFrames(frames: Frames, makeDrawer: () => (frame: Frame) => void, periodMs: number) {
  useEffect(() => {
    const draw = throttle(makeDrawer(), periodMs);
    const unsubscribe = frames.subscribe((frame) => frame && draw(frame));
    return () => {
      unsubscribe();
      draw.cancel();
    };
  }, [frames, makeDrawer, periodMs]);
}

/** The newest frame as React state, a few times a second: for small views that are not canvases. */
export function useSampledFrame(frames: Frames, periodMs = 3 * READABLE_MS): Frame | null {
  const [frame, setFrame] = useState(frames.get());
  useFrames(
    frames,
    useCallback(() => setFrame, []),
    periodMs,
  );
  return frame;
}
