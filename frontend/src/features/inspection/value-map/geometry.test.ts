import { expect, test } from "vitest";
import { geometryOf } from "./geometry";

const values = [
  [1, 2],
  [3, 4],
];
const axes = { xs: [0, 1], ys: [10, 20], values };

test("a plane's first row is drawn at the bottom, where its states are placed", () => {
  const { flatten, place } = geometryOf({ ...axes, grid: null });
  expect(flatten(values)).toEqual([3, 4, 1, 2]);
  expect([place(0, 10), place(99, 99)]).toEqual([
    [0.25, 0.75],
    [1, 0],
  ]);
});

test("a grid world's first row is drawn at the top", () => {
  const { flatten, place } = geometryOf({ ...axes, grid: { terrain: [], directions: [] } });
  expect(flatten(values)).toEqual([1, 2, 3, 4]);
  expect(place(1, 10)).toEqual([0.75, 0.25]);
});
