import { useCallback, useRef } from "react";
import type { Frame } from "@/stream/frame";
import { READABLE_MS, useFrames, type Frames } from "./useFrames";

/** A figure from the newest frame. `read` must be the same function on every render. */
export function Readout({ frames, read }: { frames: Frames; read: (frame: Frame) => string }) {
  const ref = useRef<HTMLElement>(null);
  const makeWriter = useCallback(() => {
    const element = ref.current!;
    return (frame: Frame) => {
      const text = read(frame);
      if (element.textContent !== text) element.textContent = text;
    };
  }, [read]);
  useFrames(frames, makeWriter, READABLE_MS);
  return <b ref={ref} className="figures" />;
}
