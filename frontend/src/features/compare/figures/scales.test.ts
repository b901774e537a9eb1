import { expect, test } from "vitest";
import { makeScale, spanOf } from "./scales";

test("a span holds its values, even when they are equal or missing", () => {
  expect(spanOf([500, 500, null])).toEqual([470, 530]);
  expect(spanOf([])).toEqual([0, 1]);
});

test("a logarithmic axis puts what is not positive beyond its low end", () => {
  const scale = makeScale(spanOf([-1, 0.001, 10], true), [100, 0], 20, true);
  expect(scale(0.1)).toBeCloseTo(50);
  expect(scale(-1)).toBeGreaterThan(100);
  expect(scale.ticks.map(({ text }) => text)).toContain("0.01");
});
