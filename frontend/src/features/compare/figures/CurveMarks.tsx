import { area, line } from "d3-shape";
import type { Key } from "@/features/compare/variants";
import type { Curve } from "@/shared/api/types";
import { clamp } from "@/shared/lib/numbers";
import type { Box } from "./Axes";
import type { Scale } from "./scales";

export type Drawn = Key & { curve: Curve; banded: boolean };

/** A variant's band, its seeds, its mean, and a cross wherever a seed left that mean. */
export function CurveMarks({ drawn, x, y, box }: { drawn: Drawn; x: Scale; y: Scale; box: Box }) {
  const { curve, dash, banded } = drawn;
  const color = `var(${drawn.color})`;
  const across = (_: unknown, index: number) => x(curve.x[index]!);
  const path = line<number | null>(across, (value) => y(value!))
    .defined((value) => value !== null)
    .digits(1);
  // Where the seeds all agree there is no interval, and the band closes on their mean.
  const band = area<number | null>(
    across,
    (mean, index) => y(curve.low[index] ?? mean!),
    (mean, index) => y(curve.high[index] ?? mean!),
  )
    .defined((_, index) => curve.count[index]! > 1)
    .digits(1);
  // A mean can jump where a seed is missing from it, and a saved figure has no cursor to read n with.
  const most = Math.max(...curve.count);
  const ofEverySeed = curve.mean.map((mean, index) => (curve.count[index] === most ? mean : null));

  function heightAt(end: number): number {
    const level = curve.mean.findLast((value, index) => value !== null && curve.x[index]! <= end);
    return clamp(y(level ?? curve.mean.find((value) => value !== null) ?? 0), box.top, box.bottom);
  }

  const arm = 0.28 * box.rem;
  const cross = `m${-arm},${-arm}l${2 * arm},${2 * arm}m0,${-2 * arm}l${-2 * arm},${2 * arm}`;
  return (
    <g fill="none" stroke={color} strokeWidth={box.rem / 7} strokeLinejoin="round" strokeLinecap="round">
      {banded && <path d={band(curve.mean) ?? ""} fill={color} fillOpacity={0.15} stroke="none" />}
      {curve.seeds.map(({ run_id, values }) => (
        <path key={run_id} d={path(values) ?? ""} strokeWidth={box.rem / 16} strokeOpacity={0.5} />
      ))}
      {curve.count.some((count) => count > 0 && count < most) && (
        <path d={path(curve.mean) ?? ""} strokeDasharray={dash} strokeOpacity={0.35} />
      )}
      <path d={path(ofEverySeed) ?? ""} strokeDasharray={dash} data-mean={drawn.label} />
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
