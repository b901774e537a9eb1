import { expect, test } from "vitest";
import { normalize } from "@/shared/lib/numbers";
import { signedScale } from "./colorScales";

test("zero is in the middle of a signed scale, even when every value is zero", () => {
  expect(normalize(0, signedScale([-1, 4, null]).range)).toBe(0.5);
  expect(normalize(0, signedScale([0, 0]).range)).toBe(0.5);
});
