import { useCallback, useEffect, useState } from "react";
import type { Store } from "@/shared/lib/store";
import { createTicker } from "@/shared/lib/ticker";
import type { Frame } from "@/shared/stream/frame";

/** The newest frame. Views subscribe and draw it themselves, outside React's render cycle. */
export type Frames = Store<Frame | null>;

/** Figures that change faster than this cannot be read, and cost the trainer CPU time. */
export const READABLE_MS = 50;

/** Draws the newest frame, at most once in `periodMs`. `makeDrawer` must be the same on every render. */
export function useFrames(frames: Frames, makeDrawer: () => (frame: Frame) => void, periodMs: number) {
  useEffect(() => {
    const draw = makeDrawer();
    const { ticks, request } = createTicker(periodMs);
    const subscriptions = [frames.subscribe(request), ticks.subscribe(() => draw(frames.get()!))];
    if (frames.get()) request();
    return () => subscriptions.forEach((unsubscribe) => unsubscribe());
  }, [frames, makeDrawer, periodMs]);
}

/** The newest frame as React state, a few times a second: for the small views that are not drawings. */
export function useSampledFrame(frames: Frames, periodMs = 3 * READABLE_MS): Frame | null {
  const [frame, setFrame] = useState(frames.get);
  useFrames(
    frames,
    useCallback(() => setFrame, []),
    periodMs,
  );
  return frame;
}
