import { extentOf, reachOf, type Range, type Values } from "@/shared/lib/numbers";
import type { ColorName } from "@/shared/lib/theme";

/** Evenly spaced colours across a range of values. */
export interface Scale {
  stops: ColorName[];
  range: Range;
}

/** Zero is blank, and the two signs have a colour each. */
export function signedScale(values: Values): Scale {
  const reach = reachOf(values);
  return { stops: ["--negative", "--sunken", "--positive"], range: [-reach, reach] };
}

/** From the lowest value to the highest, dark to light in either theme. */
export const orderedScale = (values: Values): Scale => ({
  stops: ["--ramp-0", "--ramp-1", "--ramp-2", "--ramp-3"],
  range: extentOf(values),
});

type Rgba = [red: number, green: number, blue: number, alpha: number];

/** Blends colours written as #rrggbb or #rrggbbaa. */
export function blender(colors: string[]): (share: number) => Rgba {
  const stops = colors.map((color) => `${color}ff`.match(/\w\w/g)!.map((pair) => parseInt(pair, 16)));
  return (share) => {
    const position = share * (stops.length - 1);
    const below = Math.min(Math.floor(position), stops.length - 2);
    const [from, to] = [stops[below]!, stops[below + 1]!];
    const mix = (channel: number) => from[channel]! + (to[channel]! - from[channel]!) * (position - below);
    return [mix(0), mix(1), mix(2), mix(3)];
  };
}
