import { expect, test } from "vitest";
import { bestSoFar } from "./trials";

test("the best so far never falls, and passes over trials with no score", () => {
  const trials = [null, -900, -1200, null, -400].map((score, index) => ({ number: index + 1, score }));
  expect(bestSoFar(trials)).toEqual([
    { number: 2, score: -900 },
    { number: 3, score: -900 },
    { number: 5, score: -400 },
  ]);
});
