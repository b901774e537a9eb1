import { Area, LinePath } from "@visx/shape";
import { clamp } from "lodash-es";
import type { SeriesStyle } from "@/features/compare/variants";
import type { Curve } from "@/shared/api/types";
import type { Values } from "@/shared/lib/numbers";
import type { Box } from "./Axes";
import { drawableY, type Scale } from "./scales";

export type StyledCurve = SeriesStyle & { curve: Curve; banded: boolean };

/** A variant's band, its seeds, its mean, and a cross wherever a seed left that mean. */
export function CurveMarks({ drawn, x, y, box }: { drawn: StyledCurve; x: Scale; y: Scale; box: Box }) {
  const { curve, dash, banded } = drawn;
  const color = `var(${drawn.color})`;
  const across = (_: unknown, index: number) => x(curve.x[index]!);
  const height = (value: number | null) => drawableY(y, value!);
  const line = { x: across, y: height, defined: (value: number | null) => value !== null, fill: "none" };
  // Where the seeds all agree there is no interval, and the band closes on their mean.
  const edge = (values: Values) => (mean: number | null, index: number) => height(values[index] ?? mean);
  // A mean can jump where a seed is missing from it, and a saved figure has no cursor to read n with.
  const most = Math.max(...curve.count);
  const ofEverySeed = curve.mean.map((mean, index) => (curve.count[index] === most ? mean : null));

  function heightAt(end: number): number {
    const level = curve.mean.findLast((value, index) => value !== null && curve.x[index]! <= end);
    return clamp(height(level ?? curve.mean.find((value) => value !== null) ?? 0), box.top, box.bottom);
  }

  const arm = 0.28 * box.rem;
  const cross = `m${-arm},${-arm}l${2 * arm},${2 * arm}m0,${-2 * arm}l${-2 * arm},${2 * arm}`;
  return (
    <g fill="none" stroke={color} strokeWidth={box.rem / 7} strokeLinejoin="round" strokeLinecap="round">
      {banded && (
        <Area
          data={curve.mean}
          x={across}
          y0={edge(curve.low)}
          y1={edge(curve.high)}
          defined={(_, index) => curve.count[index]! > 1}
          fill={color}
          fillOpacity={0.15}
          stroke="none"
        />
      )}
      {curve.seeds.map(({ run_id, values }) => (
        <LinePath key={run_id} data={values} {...line} strokeWidth={box.rem / 16} strokeOpacity={0.5} />
      ))}
      {curve.count.some((count) => count > 0 && count < most) && (
        <LinePath data={curve.mean} {...line} strokeDasharray={dash} strokeOpacity={0.35} />
      )}
      <LinePath data={ofEverySeed} {...line} strokeDasharray={dash} data-mean={drawn.label} />
      {curve.endings.map((ending) => (
        <path
          key={ending.seed}
          d={`M${x(ending.x)},${heightAt(ending.x)}${cross}`}
          data-ending={ending.cause}
        />
      ))}
    </g>
  );
}
