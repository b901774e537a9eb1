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

/**
 * Ticks about `gap` pixels apart.
 * Those of a log scale crowd towards the next power of ten, and are thinned.
 */
export function ticksOf(scale: Scale, gap: number): number[] {
  const [start, end] = scale.range() as Range;
  const count = Math.max(2, Math.floor(Math.abs(end - start) / gap));
  const ticks = scale.ticks(count);
  const hasLabel = scale.tickFormat(count);
  const hasRoom = (value: number, next?: number) =>
    next === undefined ||
    Number.isInteger(Math.log10(value)) ||
    Math.abs(scale(next) - scale(value)) > 0.6 * gap;
  return ticks.filter((value, index) => hasLabel(value) && hasRoom(value, ticks[index + 1]));
}

/**
 * A y position that a browser will draw: a path with a huge or NaN coordinate vanishes, where it should be
 * clipped. What a log scale cannot place goes below the figure.
 */
export function drawableY(scale: Scale, value: number): number {
  const y = scale(value);
  return Number.isNaN(y) ? FAR_PIXELS : clamp(y, -FAR_PIXELS, FAR_PIXELS);
}
