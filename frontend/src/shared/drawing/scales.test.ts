import { expect, test } from "vitest";
import { shareOf } from "@/shared/lib/numbers";
import { blender, signedScale } from "./scales";

test("zero is in the middle of a signed scale, even when every value is zero", () => {
  expect(shareOf(0, signedScale([-1, 4, null]).range)).toBe(0.5);
  expect(shareOf(0, signedScale([0, 0]).range)).toBe(0.5);
});

test("colours are blended between the two nearest stops", () => {
  const blend = blender(["#00000000", "#646464", "#c80000"]);
  expect([0, 0.25, 1].map(blend)).toEqual([
    [0, 0, 0, 0],
    [50, 50, 50, 127.5],
    [200, 0, 0, 255],
  ]);
});
