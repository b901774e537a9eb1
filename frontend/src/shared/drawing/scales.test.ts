import { expect, test } from "vitest";
import { shareOf } from "@/shared/lib/numbers";
import { signedScale } from "./scales";

test("zero is in the middle of a signed scale, even when every value is zero", () => {
  expect(shareOf(0, signedScale([-1, 4, null]).range)).toBe(0.5);
  expect(shareOf(0, signedScale([0, 0]).range)).toBe(0.5);
});
