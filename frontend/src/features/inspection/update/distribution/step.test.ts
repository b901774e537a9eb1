import { expect, test } from "vitest";
import { merged, pullsOn } from "./step";

const targets = [0, 1.5, 2, 5].map((value) => ({ value, probability: 0.25 }));

test("with κ = 0 only the side of each target value counts", () => {
  expect(pullsOn(1, targets, 0)).toEqual({ up: 0.75, down: 0.25 });
});

test("a target value within κ pulls in proportion to its distance", () => {
  // Above by 0.5, 1 and 4, which over κ = 2 pull with 0.25, 0.5 and 1.
  expect(pullsOn(1, targets, 2)).toEqual({ up: 1.75 / 4, down: 0.5 / 4 });
});

test("equal values are one stem", () => {
  expect(merged(targets.map((mass) => ({ ...mass, value: 1 })))).toEqual([{ value: 1, probability: 1 }]);
});
