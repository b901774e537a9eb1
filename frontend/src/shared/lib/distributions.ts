import { clamp, min, sortBy, sumBy, without } from "lodash-es";
import type { Range, Values } from "./numbers";

/** A return, and its probability: an atom or a quantile. */
export interface Mass {
  value: number;
  probability: number;
}

/** In rising order, without what is not finite. Quantiles can cross, so they may come in any order. */
export function massesOf({ values, probabilities }: { values: Values; probabilities: Values }): Mass[] {
  const known = values.flatMap((value, index) => {
    const probability = probabilities[index];
    return value === null || probability == null ? [] : { value, probability };
  });
  return sortBy(known, "value");
}

export const meanOf = (masses: Mass[]) => sumBy(masses, ({ value, probability }) => value * probability);

/** The distance between neighbouring atoms. */
export const spacingOf = ([first, second]: Mass[]) => (first && second ? second.value - first.value : 0);

/** Where the mass is: the range that leaves out at most `tail` of any distribution, on either side. */
export function bulkOf(distributions: Mass[][], tail = 0.005): Range | null {
  function edge(masses: Mass[]) {
    let passed = 0;
    return masses.find(({ probability }) => (passed += probability) > tail)?.value ?? [];
  }
  const lows = distributions.flatMap(edge);
  const highs = distributions.flatMap((masses) => edge(masses.toReversed()));
  return lows.length > 0 ? [Math.min(...lows), Math.max(...highs)] : null;
}

/** With a margin of `share` of its width at each end, and of `least` if that is more. It never stays a point. */
export function padded([low, high]: Range, share: number, least = 0): Range {
  const margin = Math.max((high - low) * share, least, Math.abs(high) * 1e-4) || 0.5;
  return [low - margin, high + margin];
}

const LEAST_BLUR_BINS = 1.5;

/**
 * Quantiles as a density: the probability in each of `count` equal bins of `range`.
 *
 * Each is blurred about as far as its nearer neighbours are. So a sparse tail comes out smooth, and a tight
 * cluster stays sharp. The blur is symmetric, which keeps the mean.
 */
export function binQuantiles(quantiles: Mass[], [low, high]: Range, count: number): number[] {
  const bins = new Array<number>(count).fill(0);
  const places = quantiles.map(({ value }) => (count * (value - low)) / (high - low) - 0.5);
  places.forEach((place, index) => {
    const neighbours = without([Math.max(0, index - 2), Math.min(places.length - 1, index + 2)], index);
    const gap = min(neighbours.map((other) => Math.abs(places[other]! - place))) ?? 0;
    const blur = clamp(0.7 * gap, LEAST_BLUR_BINS, count / 16);
    const peak = quantiles[index]!.probability / (blur * Math.sqrt(2 * Math.PI));
    const last = Math.min(count - 1, place + 5 * blur);
    for (let bin = Math.max(0, Math.ceil(place - 5 * blur)); bin <= last; bin++)
      bins[bin]! += peak * Math.exp(-(((bin - place) / blur) ** 2) / 2);
  });
  return bins;
}
