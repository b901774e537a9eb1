import { expect, test } from "vitest";
import {
  formatBytes,
  formatCompact,
  formatDuration,
  formatPercent,
  formatPrecise,
  formatFixed,
  formatTick,
  formatValue,
} from "./format";

test.each([
  [null, "–"],
  [0, "0"],
  [-20.44, "−20.4"],
  [16452.7, "16,453"],
  [250_000, "250k"],
  [0.00025, "2.5e−4"],
  [3.2e30, "3.2e30"],
])("the value %s reads %s", (value, text) => expect(formatValue(value)).toBe(text));

test("Q-values a percent apart are printed apart", () => {
  expect([1.021, 1.031, 99.5, 99.51].map(formatFixed)).toEqual(["1.021", "1.031", "99.50", "99.51"]);
  expect(formatFixed(44009.36)).toBe("44009");
});

test.each([formatValue, formatFixed, formatPrecise, formatPercent])(
  "%o shows a dash for what is not finite",
  (format) => {
    expect([NaN, Infinity, -Infinity].map(format)).toEqual(["–", "–", "–"]);
  },
);

test("steps are abbreviated, never to three decimals that look like thousands", () => {
  const steps = [6789, 84_200, 123_456, 6_789_000, 5e7];
  expect(steps.map(formatCompact)).toEqual(["6,789", "84.2k", "123.5k", "6.79M", "50M"]);
});

test("neighbouring ticks read differently", () => {
  expect([0.000955, 0.00096, 1_200_100, 1_200_200].map(formatTick)).toEqual([
    "9.55e−4",
    "9.6e−4",
    "1.2001M",
    "1.2002M",
  ]);
});

test("a size that rounds up moves to the next unit", () => {
  expect([0, 999, 999_999, 7.5e9].map(formatBytes)).toEqual(["0 B", "999 B", "1 MB", "7.5 GB"]);
});

test("durations take the unit that suits them", () => {
  expect([8.4, 420, 7199, 864_000].map(formatDuration)).toEqual(["8 s", "7 min", "2 h 0 min", "10 days"]);
});
