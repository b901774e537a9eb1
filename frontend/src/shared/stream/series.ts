import type { Series } from "@/shared/api/types";

export const emptySeries = (): Series => ({ step: [], mean: [], min: [], max: [] });

/** Add the points of `source` that are later than any in `target`, up to and including step `end`. */
export function appendLater(target: Series, source: Series, end = Infinity): void {
  source.step.forEach((step, index) => {
    if (step <= (target.step.at(-1) ?? -1) || step > end) return;
    target.step.push(step);
    for (const part of ["mean", "min", "max"] as const) target[part].push(source[part][index] ?? null);
  });
}

/** Join series that may overlap, with one value a step. */
export function joinSeries(parts: Series[], end?: number): Series {
  const joined = emptySeries();
  for (const part of parts) appendLater(joined, part, end);
  return joined;
}
