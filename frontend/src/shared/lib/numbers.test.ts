import { expect, test } from "vitest";
import { argmax, argmaxBySize, extentOf } from "./numbers";

test("values that are not finite have no part in a range", () => {
  expect(extentOf([null, 3, 5])).toEqual([3, 5]);
  expect(extentOf([null])).toEqual([0, 0]);
});

test("the highest value is never a gap, and the largest may be negative", () => {
  const values = [null, -3, -1, -1];
  expect([argmax(values), argmaxBySize(values), argmax([null])]).toEqual([2, 1, 0]);
});
