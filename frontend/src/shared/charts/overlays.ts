import type uPlot from "uplot";
import { clamp } from "lodash-es";
import { formatValue } from "@/shared/lib/format";
import { gapsOf, type Reference, type Trace } from "./traces";

export interface Overlays {
  traces: Trace[];
  references: Reference[];
  forkStep?: number;
  divergedStep?: number;
  /** The dot whose episode is being replayed. */
  ringed?: { step: number; return: number | null };
}

interface Ink {
  font: string;
  muted: string;
  faint: string;
  accent: string;
  bad: string;
  surface: string;
  /** One rem, in the canvas's own pixels. */
  rem: number;
}

/** What is drawn behind the curves: reference levels, the fork, and a mark wherever a value was not finite. */
export function drawOverlays(
  plot: uPlot,
  { traces, references, forkStep, divergedStep, ringed }: Overlays,
  ink: Ink,
): void {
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
    const left = Math.max(x, box.left);
    pen.fillStyle = ink.surface;
    pen.fillRect(left - 0.2 * ink.rem, y - 0.45 * ink.rem, width + 0.4 * ink.rem, 0.9 * ink.rem);
    pen.fillStyle = color;
    pen.fillText(text, left, y);
    return left + width;
  }

  pen.save();
  Object.assign(pen, { font: ink.font, textAlign: "left", textBaseline: "middle", lineWidth: ink.rem / 14 });
  pen.setLineDash([0.25 * ink.rem, 0.25 * ink.rem]);

  const levels = references.map((reference) => ({
    ...reference,
    y: plot.valToPos(reference.value, "y", true),
  }));
  for (const { y } of levels) if (y >= box.top && y <= bottom) rule(ink.faint, [box.left, y], [right, y]);

  // Published scores lie close together, so their labels stand side by side.
  let labelEnd = box.left;
  for (const { label: name, value, y } of levels) {
    const offScale = y < box.top ? " ↑" : y > bottom ? " ↓" : "";
    const text = `${name} ${formatValue(value)}${offScale}`;
    const x = labelEnd + 0.6 * ink.rem;
    if (x + pen.measureText(text).width > right) continue;
    labelEnd = label(ink.muted, text, x, clamp(y, box.top, bottom));
  }

  /** Upright lines at some steps, named once. */
  function mark(color: string, name: string, steps: (number | undefined)[], y: number) {
    const places = steps
      .flatMap((step) => (step === undefined ? [] : toX(step)))
      .filter((x) => x >= box.left && x <= right + 1);
    for (const x of places) rule(color, [x, box.top], [x, bottom]);
    if (places[0] !== undefined)
      label(color, name, places[0] - pen.measureText(name).width - 0.4 * ink.rem, y);
  }

  const gaps = traces.flatMap(({ series }) => gapsOf(series));
  mark(ink.muted, "fork", [forkStep], bottom - 0.7 * ink.rem);
  if (gaps.length > 0) mark(ink.bad, "not finite", gaps, box.top + 1.2 * ink.rem);
  else mark(ink.bad, "diverged", [divergedStep], box.top + 1.2 * ink.rem);

  const x = ringed ? toX(ringed.step) : NaN;
  if (ringed?.return != null && x >= box.left && x <= right) {
    Object.assign(pen, { strokeStyle: ink.accent, lineWidth: ink.rem / 7 });
    pen.setLineDash([]);
    pen.beginPath();
    pen.arc(x, plot.valToPos(ringed.return, "y", true), 0.42 * ink.rem, 0, 2 * Math.PI);
    pen.stroke();
  }
  pen.restore();
}
