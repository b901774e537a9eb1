import { Fragment, useCallback, useRef } from "react";
import type { Frame } from "@/shared/stream/frame";
import styles from "./Stage.module.css";
import { READABLE_MS, useFrames, type Frames } from "./useFrames";

/** How to read each labelled figure from a frame. */
export type Figures = Record<string, (frame: Frame) => string>;

/** Figures that all come from the same, newest frame. `figures` must be the same object on every render. */
export function Readout({ frames, figures }: { frames: Frames; figures: Figures }) {
  const ref = useRef<HTMLElement>(null);
  const makeWriter = useCallback(() => {
    const elements = ref.current!.querySelectorAll("b");
    return (frame: Frame) =>
      Object.values(figures).forEach((read, index) => {
        const [element, text] = [elements[index]!, read(frame)];
        if (element.textContent !== text) element.textContent = text;
      });
  }, [figures]);
  useFrames(frames, makeWriter, READABLE_MS);
  return (
    <span ref={ref} className={`muted small figures ${styles.readout}`}>
      {Object.keys(figures).map((label) => (
        <Fragment key={label}>
          {label} <b />{" "}
        </Fragment>
      ))}
    </span>
  );
}
