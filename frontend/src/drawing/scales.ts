import type { Range, Values } from "@/charts/traces";
import type { ColorName } from "@/lib/theme";

/** Evenly spaced colours across a range of values. */
export interface Scale {
  stops: ColorName[];
  range: Range;
}

export function extentOf(values: Values): Range {
  const range: Range = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null) continue;
    range[0] = Math.min(range[0], value);
    range[1] = Math.max(range[1], value);
  }
  return range[0] <= range[1] ? range : [0, 0];
}

export const reachOf = (values: Values) => Math.max(...extentOf(values).map(Math.abs));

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

/** Where a value lies in a range, from 0 to 1. In a range of one value, it is in the middle. */
export const shareOf = (value: number, [low, high]: Range) =>
  high > low ? Math.min(1, Math.max(0, (value - low) / (high - low))) : 0.5;

export type Rgba = [red: number, green: number, blue: number, alpha: number];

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
