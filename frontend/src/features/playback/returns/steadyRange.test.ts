import { expect, test } from "vitest";
import { steadyRange } from "./steadyRange";

test("the axis holds still, grows at once, and shrinks only after a while", () => {
  const rangeFor = steadyRange();
  expect(rangeFor([0, 10], 0)).toEqual([-0.5, 10.5]);
  expect(rangeFor([2, 10.4], 50)).toEqual([-0.5, 10.5]);
  expect(rangeFor([10, 20], 100)).toEqual([-0.5, 24]);
  expect(rangeFor([10, 20], 1000)).toEqual([-0.5, 24]);
  expect(rangeFor([10, 20], 10_000)).toEqual([9.5, 20.5]);
});
