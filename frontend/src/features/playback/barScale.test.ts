import { expect, test } from "vitest";
import { barScale } from "./barScale";

test("a preference of one percent is plain to see, at either sign", () => {
  for (const qValues of [
    [100, 101],
    [-101, -100],
  ]) {
    const [worse, better] = barScale()(qValues);
    expect(worse).toBeCloseTo(0.08);
    expect(better).toBeCloseTo(1);
  }
});

test("a near tie is small, but visible, after a recent strong preference", () => {
  const scale = barScale();
  scale([0, 10]);
  const [worse, better] = scale([5, 5.1]);
  expect(better! - worse!).toBeCloseTo((2 * 0.46) / 8);
});

test("equal values get equal bars, and a non-finite one gets none", () => {
  expect(barScale()([0, 0, null])).toEqual([0.54, 0.54, 0]);
});
