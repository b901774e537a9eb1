import { clamp } from "lodash-es";

/** The server sends null for a value that is not finite. */
export type Values = (number | null)[];
export type Range = [start: number, end: number];

export function extentOf(values: Values): Range {
  const range: Range = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null) continue;
    range[0] = Math.min(range[0], value);
    range[1] = Math.max(range[1], value);
  }
  return range[0] <= range[1] ? range : [0, 0];
}

export const maxAbs = (values: Values) => Math.max(...extentOf(values).map(Math.abs));

/** Where a value lies in a range, from 0 to 1. In a range of one value, it is in the middle. */
export const normalize = (value: number, [low, high]: Range) =>
  high > low ? clamp((value - low) / (high - low), 0, 1) : 0.5;

/** The index of the first highest value, or 0 if there is none. */
export const argmax = (values: Values) => Math.max(0, values.indexOf(extentOf(values)[1]));

export const argmaxBySize = (values: Values) => argmax(values.map((value) => value && Math.abs(value)));
