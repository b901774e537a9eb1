import { expect, test } from "vitest";
import { legalOnly, shortlist } from "./shortlist";

const rising = Array.from({ length: 400 }, (_, action) => action - 1000);

test("a short list keeps its order, so that an action keeps its place", () => {
  expect(shortlist([1, null, 3], 2)).toEqual([0, 1, 2]);
});

test("of a long list the best come first, and the action taken has the last row if it is not among them", () => {
  expect(shortlist(rising, 398)).toEqual([399, 398, 397, 396, 395, 394, 393, 392]);
  expect(shortlist(rising, 0)).toEqual([399, 398, 397, 396, 395, 394, 393, 0]);
});

test("of equal values the first wins, as it does for the agent", () => {
  expect(shortlist(rising.map((_, action) => Number(action === 200)))).toEqual([200, 0, 1, 2, 3, 4, 5, 6]);
});

test("an illegal action ranks below every legal one, even where all Q-values are negative", () => {
  expect(shortlist(legalOnly(rising, [399, 397])).slice(0, 2)).toEqual([398, 396]);
});
