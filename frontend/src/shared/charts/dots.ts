import type uPlot from "uplot";
import { remInPixels } from "@/shared/lib/theme";
import type { Trace } from "./traces";

/** The lowest or highest value of the window that ends at `step`. */
export interface Dot {
  step: number;
  value: number;
}

type Point = [x: number, y: number];

const DOUBLE_CLICK_MS = 250;

/** The dot nearest to a point of the screen, if one is within reach. */
export function nearestDot(
  traces: Trace[],
  place: (step: number, value: number) => Point,
  [x, y]: Point,
  reach: number,
): Dot | undefined {
  let nearest: Dot | undefined;
  for (const { series } of traces.filter(({ look }) => look === "dots")) {
    series.step.forEach((step, index) => {
      for (const value of [series.min[index], series.max[index]]) {
        if (value == null) continue;
        const [dotX, dotY] = place(step, value);
        const distance = Math.hypot(dotX - x, dotY - y);
        if (distance >= reach) continue;
        reach = distance;
        nearest = { step, value };
      }
    });
  }
  return nearest;
}

/**
 * Highlights the dot under the pointer, and reports a click on it.
 * Drags and double clicks are left to the zoom.
 */
export function pickDots(plot: uPlot, traces: () => Trace[], onPick: (dot: Dot) => void): void {
  const { over } = plot;
  const ring = over.appendChild(Object.assign(document.createElement("mark"), { hidden: true }));
  const place = (step: number, value: number): Point => [plot.valToPos(step, "x"), plot.valToPos(value, "y")];
  let pressedAt = 0;
  let picking: number | undefined;

  function dotAt({ clientX, clientY }: MouseEvent) {
    const { left, top } = over.getBoundingClientRect();
    return nearestDot(traces(), place, [clientX - left, clientY - top], 1.2 * remInPixels());
  }

  over.addEventListener("mousemove", (event) => {
    const dot = event.buttons ? undefined : dotAt(event);
    ring.hidden = !dot;
    if (!dot) return;
    const [x, y] = place(dot.step, dot.value);
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  });
  over.addEventListener("mouseleave", () => (ring.hidden = true));
  over.addEventListener("mousedown", ({ clientX }) => {
    pressedAt = clientX;
    clearTimeout(picking);
  });
  over.addEventListener("mouseup", (event) => {
    const dot = event.detail === 1 && Math.abs(event.clientX - pressedAt) < 4 && dotAt(event);
    if (dot) picking = setTimeout(onPick, DOUBLE_CLICK_MS, dot);
  });
}
