import { extentOf, maxAbs, type Range, type Values } from "@/shared/lib/numbers";
import type { ColorName } from "@/shared/lib/theme";

/** Evenly spaced colours across a range of values. */
export interface ColorScale {
  stops: ColorName[];
  range: Range;
}

/** Zero is blank, and the two signs have a colour each. */
export function signedScale(values: Values): ColorScale {
  const reach = maxAbs(values);
  return { stops: ["--negative", "--sunken", "--positive"], range: [-reach, reach] };
}

/** From the lowest value to the highest, dark to light in either theme. */
export const orderedScale = (values: Values): ColorScale => ({
  stops: ["--ramp-0", "--ramp-1", "--ramp-2", "--ramp-3"],
  range: extentOf(values),
});
