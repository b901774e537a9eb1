import { AxisBottom, AxisLeft } from "@visx/axis";
import { GridColumns, GridRows } from "@visx/grid";
import { truncate } from "lodash-es";
import { formatTick } from "@/shared/lib/format";
import { ticksOf, type Scale } from "./scales";

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
  rem: number;
}

/** The plotting area of a figure of this size, with room for tick labels and a title below. */
export const boxOf = (width: number, height: number, rem: number, left = 4): Box => ({
  left: left * rem,
  right: width - 1.4 * rem,
  top: 0.6 * rem,
  bottom: height - 2.9 * rem,
  rem,
});

interface AxesProps {
  box: Box;
  x: Scale;
  y?: Scale;
  title: string;
  /** Places along x with their names, in place of numbers. */
  labels?: Map<number, string>;
}

export function Axes({ box, x, y, title, labels }: AxesProps) {
  const { left, right, top, bottom, rem } = box;
  const text = { fill: "var(--muted)", fontFamily: "inherit", fontSize: 0.82 * rem };
  const axis = {
    hideAxisLine: true,
    hideTicks: true,
    tickLabelProps: text,
    tickFormat: (value: unknown) => formatTick(Number(value)),
  };
  const across = { scale: x, tickValues: labels ? [...labels.keys()] : ticksOf(x, 5.5 * rem) };
  const length = Math.max(2, Math.floor((right - left) / (labels?.size ?? 1) / (0.45 * rem)));
  const named = labels && {
    tickFormat: (place: unknown) => truncate(labels.get(Number(place)), { length, omission: "…" }),
  };
  const up = y && { scale: y, tickValues: ticksOf(y, 2.6 * rem), left };
  return (
    <>
      <GridColumns {...across} top={top} height={bottom - top} stroke="var(--grid)" />
      {up && <GridRows {...up} width={right - left} stroke="var(--grid)" />}
      <AxisBottom
        {...across}
        {...axis}
        {...named}
        top={bottom}
        tickLength={0.15 * rem}
        label={title}
        labelProps={text}
        labelOffset={rem / 2}
      />
      {up && <AxisLeft {...up} {...axis} tickLength={rem / 4} />}
    </>
  );
}
