import { mean } from "lodash-es";
import type { Series } from "@/shared/api/types";
import type { Range, Values } from "@/shared/lib/numbers";
import type { ColorName } from "@/shared/lib/theme";

export interface Trace {
  /** Its name in the legend, if it needs one. */
  label?: string;
  color: ColorName;
  /** A `band` is a line inside its min-max range. `dots` are each point's lowest and highest value. */
  look: "line" | "band" | "dots" | "marked";
  series: Series;
}

/** A level to measure against, such as the human score. */
export interface Reference {
  label: string;
  value: number;
}

/** The mean of each value and those before it. A gap stays a gap. */
export function trailingMean(values: Values, window: number): Values {
  return values.map((value, index) => {
    if (value === null) return null;
    const recent = values.slice(Math.max(0, index + 1 - window), index + 1).filter((each) => each !== null);
    return mean(recent);
  });
}

/** The value at the cursor: that of the first window to end at or after it, else the newest. */
export function valueAt({ step, mean }: Series, cursor: number | null): number | null | undefined {
  return mean.at(cursor === null ? -1 : step.findIndex((end) => end >= cursor));
}

/** Steps at which some value was not finite. */
export const gapsOf = ({ step, mean }: Series) => step.filter((_, index) => mean[index] === null);

/**
 * Where the step axis ends.
 * It grows in jumps, since an axis that rescaled all the time would hide the curve's growth.
 */
export function axisEnd(step: number, totalSteps: number): number {
  const decade = 10 ** Math.floor(Math.log10(Math.max(step, 1000)));
  const roomy = [1.5, 2, 3, 5, 7.5, 10].find((multiple) => multiple * decade > step) ?? 10;
  return Math.min(totalSteps, roomy * decade);
}

/** The vertical range: the data, and the references near enough to it not to flatten the curve. */
export function valueRange(low: number, high: number, references: Reference[]): Range {
  const reach = Math.max(high - low, Math.abs(low), Math.abs(high), 1) * 3;
  const near = references
    .map(({ value }) => value)
    .filter((value) => value > low - reach && value < high + reach);
  const [bottom, top] = [Math.min(low, ...near), Math.max(high, ...near)];
  const margin = (top - bottom || Math.abs(top) || 1) * 0.07;
  return [bottom >= 0 ? Math.max(0, bottom - margin) : bottom - margin, top + margin];
}
