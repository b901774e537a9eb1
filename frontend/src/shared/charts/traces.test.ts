import { expect, test } from "vitest";
import { axisEnd, gapsOf, trailingMean, valueAt, valueRange } from "./traces";

const series = { step: [10, 20, 30], mean: [1, null, 3], min: [1, null, 3], max: [1, null, 3] };

test("the trailing mean skips a gap and keeps it", () => {
  expect(trailingMean([2, 4, null, 8, 10], 3)).toEqual([2, 3, null, 6, 9]);
});

test("the cursor reads the window that it is in, and the newest one when it is away", () => {
  expect([5, 10, 11, 99, null].map((cursor) => valueAt(series, cursor))).toEqual([1, 1, null, 3, 3]);
});

test("gaps are where the mean is not finite", () => expect(gapsOf(series)).toEqual([20]));

test("the step axis leaves room to grow, but not beyond the run", () => {
  expect([0, 21_000, 260_000].map((step) => axisEnd(step, 280_000))).toEqual([1500, 30_000, 280_000]);
});

test("a reference is in view unless it would flatten the curve", () => {
  expect(valueRange(-21, -19, [{ label: "human", value: 14.6 }])[1]).toBeGreaterThan(14.6);
  expect(valueRange(0, 200, [{ label: "human", value: 42_054 }])).toEqual([0, 214]);
});
