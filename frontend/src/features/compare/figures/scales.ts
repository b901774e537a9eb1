import { scaleLinear, scaleLog } from "d3-scale";
import { formatTick } from "@/shared/lib/format";
import { clamp, extentOf, type Range } from "@/shared/lib/numbers";

export interface Scale {
  (value: number): number;
  domain: Range;
  invert: (place: number) => number;
  ticks: { place: number; text: string }[];
}

/** The span of some values, with a margin. A logarithmic axis leaves out what is not positive. */
export function spanOf(values: (number | null | undefined)[], log = false): Range {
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

/** `gap` is the room, in pixels, that a tick's label needs. */
export function makeScale(domain: Range, range: Range, gap: number, log = false): Scale {
  const scale = (log ? scaleLog() : scaleLinear()).domain(domain).range(range);
  const count = Math.max(2, Math.floor(Math.abs(range[1] - range[0]) / gap));
  const isShown = scale.tickFormat(count);
  const ticks = scale.ticks(count).filter((value) => isShown(value) !== "");
  // Far beyond the edge, so that a band of any size is clipped, and never left out.
  const [least, most] = [Math.min(...range) - 1e4, Math.max(...range) + 1e4];
  const place = (value: number) =>
    clamp(scale(log ? Math.max(value, domain[0] * 1e-30) : value), least, most);
  return Object.assign(place, {
    domain,
    invert: (at: number) => scale.invert(at),
    ticks: ticks.map((value) => ({ place: scale(value), text: formatTick(value) })),
  });
}
