import { clamp } from "lodash-es";
import { scaleLinear, scaleLog } from "@visx/scale";
import { extentOf, type Range } from "@/shared/lib/numbers";

const FAR_PIXELS = 1e4;

export const makeScale = (domain: Range, range: Range, log = false) =>
  (log ? scaleLog : scaleLinear)<number>({ domain, range });

export type Scale = ReturnType<typeof makeScale>;

/** The extent of some values, with a margin. A logarithmic axis leaves out what is not positive. */
export function paddedExtent(values: (number | null | undefined)[], log = false): Range {
  const known = values.filter((value): value is number => value != null && (!log || value > 0));
  if (known.length === 0) return log ? [0.1, 10] : [0, 1];
  const [low, high] = extentOf(known);
  if (log) {
    const factor = Math.max((high / low) ** 0.06, 1.2);
    return [low / factor, high * factor];
  }
  const margin = (high - low || Math.abs(high) || 1) * 0.06;
  return [low - margin, high + margin];
}

/** Ticks about `gap` pixels apart. A log scale offers more than fit, and gives the extra ones no label. */
export function ticksOf(scale: Scale, gap: number): number[] {
  const [start, end] = scale.range() as Range;
  const count = Math.max(2, Math.floor(Math.abs(end - start) / gap));
  return scale.ticks(count).filter(scale.tickFormat(count));
}

/**
 * A y position that a browser will draw: a path with a huge or NaN coordinate vanishes, where it should be
 * clipped. What a log scale cannot place goes below the figure.
 */
export function drawableY(scale: Scale, value: number): number {
  const y = scale(value);
  return Number.isNaN(y) ? FAR_PIXELS : clamp(y, -FAR_PIXELS, FAR_PIXELS);
}
