import { expect, test } from "vitest";
import { softmax } from "./softmax";

test("a gap of τ·ln 3 gives odds of three to one, however large the values", () => {
  const [worse, better] = softmax([5000, 5000 + 0.1 * Math.log(3)], 0.1);
  expect([worse, better]).toEqual([expect.closeTo(0.25), expect.closeTo(0.75)]);
});

test("a value that is not finite gets no share", () => {
  expect([softmax([null, 1], 1), softmax([null], 1)]).toEqual([[0, 1], [0]]);
});
