import { expect, test } from "vitest";
import { drawableY, makeScale, paddedExtent, ticksOf } from "./scales";

test("a span holds its values, even when they are equal or missing", () => {
  expect(paddedExtent([500, 500, null])).toEqual([470, 530]);
  expect(paddedExtent([])).toEqual([0, 1]);
});

test("a logarithmic axis puts what is not positive beyond its low end", () => {
  const scale = makeScale(paddedExtent([-1, 0.001, 10], true), [100, 0], true);
  expect(scale(0.1)).toBeCloseTo(50);
  expect(drawableY(scale, -1)).toBeGreaterThan(100);
  expect(ticksOf(scale, 20)).toEqual([0.001, 0.01, 0.1, 1, 10]);
});

test("ticks are thinned where a logarithmic axis would crowd them", () => {
  // A decade is 600 pixels, so 3 to 4 takes 75 of them, and 5 to 6 only 48.
  expect(ticksOf(makeScale([1, 100], [0, 1200], true), 90)).toEqual([1, 2, 3, 4, 10, 20, 30, 40, 100]);
  expect(ticksOf(makeScale([0, 10], [0, 500]), 90)).toEqual([0, 2, 4, 6, 8, 10]);
});
