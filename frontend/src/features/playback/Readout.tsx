import { Fragment, useCallback, useRef } from "react";
import type { Frame } from "@/shared/stream/frame";
import styles from "./Stage.module.css";
import { READABLE_MS, useFrames, type Frames } from "./useFrames";

/** For each label, a function that reads its value from a frame. */
export type Readers = Record<string, (frame: Frame) => string>;

/** Labelled values from the newest frame. `readers` must be the same object on every render. */
export function Readout({ frames, readers }: { frames: Frames; readers: Readers }) {
  const ref = useRef<HTMLElement>(null);
  const makeWriter = useCallback(() => {
    const elements = ref.current!.querySelectorAll("b");
    return (frame: Frame) =>
      Object.values(readers).forEach((read, index) => {
        const [element, text] = [elements[index]!, read(frame)];
        if (element.textContent !== text) element.textContent = text;
      });
  }, [readers]);
  useFrames(frames, makeWriter, READABLE_MS);
  return (
    <span ref={ref} className={`muted small figures ${styles.readout}`}>
      {Object.keys(readers).map((label) => (
        <Fragment key={label}>
          {label} <b />{" "}
        </Fragment>
      ))}
    </span>
  );
}
