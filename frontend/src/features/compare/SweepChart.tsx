import { LinePath } from "@visx/shape";
import { Axes, boxOf } from "@/features/compare/figures/Axes";
import { Figure } from "@/features/compare/figures/Figure";
import { makeScale, paddedExtent } from "@/features/compare/figures/scales";
import type { Summary, Sweep } from "@/shared/api/types";
import { dashOf, variantsOn, type SeriesStyle } from "./variants";

const HELP = "The mean final score at each value, with its 95% interval. Faint dots are single seeds.";
const LOG_FROM_RATIO = 10;

export function SweepChart({ sweep, summary }: { sweep: Sweep; summary: Summary }) {
  const variants = variantsOn(summary, sweep.env);
  // A point is a variant, and has the colour that it has everywhere. So lines go by their dashes.
  const lines = Object.entries(sweep.lines).map(([label, points], index) => ({
    key: { label: label || "base", color: "--muted", dash: dashOf(index) } satisfies SeriesStyle,
    points: points.map(({ value, variant }) => ({
      value,
      ...variants.find((each) => each.label === variant)!,
    })),
  }));
  const points = lines.flatMap((each) => each.points);
  const values = points.map(({ value }) => value);
  const log = Math.min(...values) > 0 && Math.max(...values) >= LOG_FROM_RATIO * Math.min(...values);

  return (
    <Figure
      about={{ title: `Sensitivity to ${sweep.setting}`, unit: "final score", help: HELP }}
      height={18}
      legend={[
        ...(lines.length > 1 ? lines.map(({ key }) => key) : []),
        ...points.map(({ label, color }) => ({ label, color })),
      ]}
      placeholder={points.some(({ mean }) => mean !== null) ? undefined : "A run is scored when it ends."}
      rows={() =>
        lines.flatMap(({ key, points }) =>
          points.map(({ label, value, scores, mean, interval, diverged }) => ({
            line: key.label,
            variant: label,
            value,
            seeds: scores.length,
            diverged: diverged.length,
            mean,
            low: interval?.[0],
            high: interval?.[1],
          })),
        )
      }
    >
      {({ width, height, rem }) => {
        const box = boxOf(width, height, rem);
        const x = makeScale(paddedExtent(values, log), [box.left, box.right], log);
        const heights = points.flatMap(({ scores, interval }) => [...scores, ...(interval ?? [])]);
        const y = makeScale(paddedExtent(heights), [box.bottom, box.top]);
        return (
          <>
            <Axes box={box} x={x} y={y} title={sweep.setting} />
            {lines.map(({ key, points }, index) => {
              const shift = (index - (lines.length - 1) / 2) * 0.3 * rem; // so that intervals do not overlap
              const scored = points.filter(({ mean }) => mean !== null);

              return (
                <g key={index} strokeWidth={rem / 8}>
                  <LinePath
                    data={scored}
                    x={({ value }) => x(value) + shift}
                    y={({ mean }) => y(mean!)}
                    fill="none"
                    stroke={`var(${key.color})`}
                    strokeDasharray={key.dash}
                  />
                  {scored.map(({ label, color, value, mean, interval, scores, diverged }) => (
                    <g
                      key={label}
                      fill={`var(${color})`}
                      stroke={`var(${color})`}
                      transform={`translate(${x(value) + shift},0)`}
                    >
                      {interval && <path d={`M0,${y(interval[0]!)}V${y(interval[1]!)}`} />}
                      {scores.map((score, seed) => (
                        <circle
                          key={seed}
                          cx={0.45 * rem}
                          cy={y(score)}
                          r={0.15 * rem}
                          stroke="none"
                          opacity={0.45}
                        />
                      ))}
                      <circle cy={y(mean!)} r={0.24 * rem}>
                        <title>{label}</title>
                      </circle>
                      {diverged.length > 0 && (
                        <text
                          x={-0.6 * rem}
                          y={y(mean!)}
                          dy="0.35em"
                          textAnchor="end"
                          stroke="none"
                          fill="var(--bad)"
                        >
                          {diverged.length} diverged
                        </text>
                      )}
                    </g>
                  ))}
                </g>
              );
            })}
          </>
        );
      }}
    </Figure>
  );
}
