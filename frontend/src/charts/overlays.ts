import type uPlot from "uplot";
import { gapsOf, type Reference, type Trace } from "./traces";

export interface Overlays {
  traces: Trace[];
  references: Reference[];
  forkStep?: number;
}

export interface Ink {
  font: string;
  muted: string;
  bad: string;
  surface: string;
  /** One rem, in the canvas's own pixels. */
  rem: number;
}

/** What is drawn over the curves: reference levels, the fork, and a mark wherever a value was not finite. */
export function drawOverlays(plot: uPlot, { traces, references, forkStep }: Overlays, ink: Ink): void {
  const { ctx: pen, bbox: box } = plot;
  const [right, bottom] = [box.left + box.width, box.top + box.height];
  const toX = (step: number) => plot.valToPos(step, "x", true);

  function rule(color: string, from: [number, number], to: [number, number]) {
    pen.strokeStyle = color;
    pen.beginPath();
    pen.moveTo(...from);
    pen.lineTo(...to);
    pen.stroke();
  }

  /** Returns where the text ends. */
  function label(color: string, text: string, x: number, y: number): number {
    const { width } = pen.measureText(text);
    const left = Math.min(x, right - width);
    pen.fillStyle = ink.surface;
    pen.fillRect(left - 0.2 * ink.rem, y - 0.45 * ink.rem, width + 0.4 * ink.rem, 0.9 * ink.rem);
    pen.fillStyle = color;
    pen.fillText(text, left, y);
    return left + width;
  }

  pen.save();
  Object.assign(pen, { font: ink.font, textAlign: "left", textBaseline: "middle", lineWidth: ink.rem / 14 });
  pen.setLineDash([0.25 * ink.rem, 0.25 * ink.rem]);

  const levels = references
    .map((reference) => ({ text: reference.label, y: plot.valToPos(reference.value, "y", true) }))
    .filter(({ y }) => y >= box.top && y <= bottom);
  for (const { y } of levels) rule(ink.muted, [box.left, y], [right, y]);
  // Published scores lie close together, so their labels stand side by side.
  levels.reduce((x, { text, y }) => label(ink.muted, text, x + 0.6 * ink.rem, y), box.left);

  const inView = (step: number) => toX(step) >= box.left && toX(step) <= right + 1;
  if (forkStep !== undefined && inView(forkStep)) {
    rule(ink.muted, [toX(forkStep), box.top], [toX(forkStep), bottom]);
    label(ink.muted, "fork", toX(forkStep) - 1.9 * ink.rem, bottom - 0.7 * ink.rem);
  }

  const gaps = traces
    .flatMap(({ series }) => gapsOf(series))
    .filter(inView)
    .map(toX);
  for (const x of gaps) rule(ink.bad, [x, box.top], [x, bottom]);
  if (gaps[0] !== undefined) label(ink.bad, "not finite", gaps[0] + 0.4 * ink.rem, box.top + 0.5 * ink.rem);
  pen.restore();
}
