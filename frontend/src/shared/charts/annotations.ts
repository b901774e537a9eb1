import type uPlot from "uplot";
import { clamp } from "lodash-es";
import { formatValue } from "@/shared/lib/format";
import { resolveColor } from "@/shared/lib/theme";
import { baselineAt, type Baseline } from "./baselines";
import { gapsOf, type Reference, type Trace } from "./traces";

export interface Annotations {
  traces: Trace[];
  references: Reference[];
  baselines?: Baseline[];
  forkStep?: number;
  divergedStep?: number;
  /** The dot of the episode that is being replayed. */
  highlighted?: { step: number; return: number | null };
}

interface CanvasStyle {
  font: string;
  muted: string;
  faint: string;
  accent: string;
  bad: string;
  surface: string;
  /** One rem, in the canvas's own pixels. */
  rem: number;
}

/** Rings for what is known, joined by dashes. The lead-in to the first ring is fainter still. */
function drawBaseline(plot: uPlot, baseline: Baseline, { rem, surface }: CanvasStyle) {
  const { ctx, bbox: box } = plot;
  const { color, steps } = baseline;
  const pointAt = (step: number) =>
    [plot.valToPos(step, "x", true), plot.valToPos(baselineAt(baseline, step)!, "y", true)] as const;
  const radius = 0.24 * rem;
  ctx.save();
  ctx.beginPath();
  ctx.rect(box.left, box.top, box.width + 1.5 * radius, box.height);
  ctx.clip();
  Object.assign(ctx, { strokeStyle: resolveColor(color), fillStyle: surface, lineWidth: rem / 9 });
  // Only the part in view is drawn, since dashes that run far off the canvas are slow.
  const { min: start = 0, max: end = 0 } = plot.scales.x!;
  steps.slice(1).forEach((step, index) => {
    const [from, to] = [Math.max(start, steps[index]!), Math.min(end, step)];
    if (from >= to) return;
    ctx.setLineDash([(index === 0 ? 0.11 : 0.4) * rem, 0.3 * rem]);
    ctx.beginPath();
    ctx.moveTo(...pointAt(from));
    ctx.lineTo(...pointAt(to));
    ctx.stroke();
  });
  ctx.setLineDash([]);
  for (const step of steps.slice(1).filter((each) => each <= end)) {
    ctx.beginPath();
    ctx.arc(...pointAt(step), radius, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
  }
  ctx.restore();
}

/** What is drawn behind the curves: baselines, reference levels, the fork, and a mark wherever a value was not finite. */
export function drawAnnotations(
  plot: uPlot,
  { traces, references, baselines = [], forkStep, divergedStep, highlighted }: Annotations,
  style: CanvasStyle,
): void {
  const { ctx, bbox: box } = plot;
  const [right, bottom] = [box.left + box.width, box.top + box.height];
  const toX = (step: number) => plot.valToPos(step, "x", true);

  function rule(color: string, from: [number, number], to: [number, number]) {
    ctx.strokeStyle = color;
    ctx.beginPath();
    ctx.moveTo(...from);
    ctx.lineTo(...to);
    ctx.stroke();
  }

  /** Returns where the text ends. */
  function label(color: string, text: string, x: number, y: number): number {
    const { width } = ctx.measureText(text);
    const left = Math.max(x, box.left);
    ctx.fillStyle = style.surface;
    ctx.fillRect(left - 0.2 * style.rem, y - 0.45 * style.rem, width + 0.4 * style.rem, 0.9 * style.rem);
    ctx.fillStyle = color;
    ctx.fillText(text, left, y);
    return left + width;
  }

  for (const baseline of baselines) drawBaseline(plot, baseline, style);

  ctx.save();
  Object.assign(ctx, {
    font: style.font,
    textAlign: "left",
    textBaseline: "middle",
    lineWidth: style.rem / 14,
  });
  ctx.setLineDash([0.25 * style.rem, 0.25 * style.rem]);

  const levels = references.map((reference) => ({
    ...reference,
    y: plot.valToPos(reference.value, "y", true),
  }));
  for (const { y } of levels) if (y >= box.top && y <= bottom) rule(style.faint, [box.left, y], [right, y]);

  // Published scores lie close together, so their labels stand side by side.
  let labelEnd = box.left;
  for (const { label: name, value, y } of levels) {
    const offScale = y < box.top ? " ↑" : y > bottom ? " ↓" : "";
    const text = `${name} ${formatValue(value)}${offScale}`;
    const x = labelEnd + 0.6 * style.rem;
    if (x + ctx.measureText(text).width > right) continue;
    labelEnd = label(style.muted, text, x, clamp(y, box.top, bottom));
  }

  /** Vertical lines at some steps, with one label. */
  function mark(color: string, name: string, steps: (number | undefined)[], y: number) {
    const places = steps
      .flatMap((step) => (step === undefined ? [] : toX(step)))
      .filter((x) => x >= box.left && x <= right + 1);
    for (const x of places) rule(color, [x, box.top], [x, bottom]);
    if (places[0] !== undefined)
      label(color, name, places[0] - ctx.measureText(name).width - 0.4 * style.rem, y);
  }

  const gaps = traces.flatMap(({ series }) => gapsOf(series));
  mark(style.muted, "fork", [forkStep], bottom - 0.7 * style.rem);
  if (gaps.length > 0) mark(style.bad, "not finite", gaps, box.top + 1.2 * style.rem);
  else mark(style.bad, "diverged", [divergedStep], box.top + 1.2 * style.rem);

  const x = highlighted ? toX(highlighted.step) : NaN;
  if (highlighted?.return != null && x >= box.left && x <= right) {
    Object.assign(ctx, { strokeStyle: style.accent, lineWidth: style.rem / 7 });
    ctx.setLineDash([]);
    ctx.beginPath();
    ctx.arc(x, plot.valToPos(highlighted.return, "y", true), 0.42 * style.rem, 0, 2 * Math.PI);
    ctx.stroke();
  }
  ctx.restore();
}
