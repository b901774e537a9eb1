import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { clamp } from "lodash-es";
import { useStore } from "@nanostores/react";
import { Axes, boxOf } from "@/features/compare/figures/Axes";
import { cursor, Cursor } from "@/features/compare/figures/Cursor";
import { CurveMarks, type StyledCurve } from "@/features/compare/figures/CurveMarks";
import { Figure } from "@/features/compare/figures/Figure";
import { makeScale, paddedExtent } from "@/features/compare/figures/scales";
import { referencesOf } from "@/features/metrics/layouts";
import { curvesQuery, type ComparisonSubject } from "@/shared/api/experiments";
import type { Curve, Summary } from "@/shared/api/types";
import { formatCount, formatValue } from "@/shared/lib/format";
import { SMOOTHING, useCurveView } from "./useCurveView";
import { variantsOn } from "./variants";

const HOW_TO_READ =
  "A line is the mean of the n seeds that got that far, in its 95% band. It is faint where some seeds are missing from it. A cross marks a seed that diverged, failed or was stopped.";
const SCORES = ["episode_return", "eval_return"];
const AXIS_TITLES = { step: "steps", seconds: "seconds of training" };

/** The mean at the cursor, or else the newest, and how many seeds it rests on. */
function LegendValue({ curve }: { curve: Curve }) {
  const at = useStore(cursor);
  const index =
    at === null ? curve.mean.findLastIndex((value) => value !== null) : curve.x.findIndex((end) => end >= at);
  return (
    <b>
      {formatValue(curve.mean[index])} <small>n={curve.count[index] ?? 0}</small>
    </b>
  );
}

/** The bands of two or three seeds are so wide that fitting them would flatten the means. */
function heightsOf(drawn: StyledCurve[], log: boolean) {
  const lines = drawn.flatMap(({ curve }) => [...curve.mean, ...curve.seeds.flatMap(({ values }) => values)]);
  const [low, high] = paddedExtent(lines, log);
  const reach = (high - low) * 0.2;
  const edges = drawn.flatMap(({ curve, banded }) => (banded && !log ? [...curve.low, ...curve.high] : []));
  return [...lines, ...edges.map((edge) => edge && clamp(edge, low - reach, high + reach))];
}

const rowsOf = (drawn: StyledCurve[], axis: string) =>
  drawn.flatMap(({ label, curve }) =>
    curve.x.map((x, index) => ({
      variant: label,
      [axis]: x,
      seeds: curve.count[index],
      mean: curve.mean[index],
      low: curve.low[index],
      high: curve.high[index],
      ...Object.fromEntries(curve.seeds.map(({ seed, values }) => [`seed ${seed}`, values[index]])),
    })),
  );

interface CurveChartProps {
  subject: ComparisonSubject;
  summary: Summary;
  env: string;
  metric: string;
  /** A second metric, drawn dashed. */
  beside?: string | null;
  log?: boolean;
  seeds?: boolean;
  height?: number;
}

export function CurveChart({
  subject,
  summary,
  env,
  metric,
  beside,
  height = 22,
  ...options
}: CurveChartProps) {
  const view = useCurveView();
  const clip = useId();
  const log = view.log || options.log === true;
  const query = { env, x: view.x, points: SMOOTHING[view.detail], ...view.zoom };
  const main = useQuery(
    curvesQuery(subject, summary, metric, { ...query, seeds: view.seeds || options.seeds }),
  );
  const second = useQuery({
    ...curvesQuery(subject, summary, beside ?? "", query),
    enabled: Boolean(beside),
  });

  const drawn = variantsOn(summary, env).flatMap(({ label, color, dash }): StyledCurve[] => {
    const [curve, other] = [main.data?.variants[label], second.data?.variants[label]];
    const otherLabel = `${label}: ${second.data?.metric.title.toLowerCase()}`;
    return [
      ...(curve ? [{ label, color, dash, curve, banded: true }] : []),
      ...(other ? [{ label: otherLabel, color, dash: "4 5", curve: other, banded: false }] : []),
    ];
  });
  const about = main.data?.metric ?? { title: "", unit: "", help: "" };
  const environment = summary.environments.find(({ id }) => id === env);
  const references = environment && SCORES.includes(metric) ? referencesOf(environment) : [];
  const isEmpty = !drawn.some(({ curve }) => curve.count.some(Boolean));
  const whyEmpty =
    main.isPending || main.isPlaceholderData
      ? "Loading…"
      : summary.settled
        ? "Nothing was recorded here."
        : "No points yet.";

  return (
    <Figure
      about={{ ...about, help: `${about.help} ${HOW_TO_READ}` }}
      height={height}
      legend={drawn.map(({ label, color, dash, curve }) => ({
        label,
        color,
        dash,
        reading: <LegendValue curve={curve} />,
      }))}
      rows={() => rowsOf(drawn, view.x)}
      placeholder={main.error?.message ?? (isEmpty ? whyEmpty : undefined)}
    >
      {({ width, height, rem }) => {
        const box = boxOf(width, height, rem);
        const end = view.zoom?.end ?? Math.max(...drawn.map(({ curve }) => curve.x.at(-1)!));
        const x = makeScale([view.zoom?.start ?? 0, end], [box.left, box.right]);
        const [low, high] = paddedExtent(heightsOf(drawn, log), log);
        const y = makeScale([low, high], [box.bottom, box.top], log);
        const levels = references.filter(({ value }) => value > low && value < high);
        return (
          <>
            <Axes box={box} x={x} y={y} title={AXIS_TITLES[view.x]} />
            {levels.map(({ label, value }, index) => (
              <g key={label}>
                <path
                  d={`M${box.left},${y(value)}H${box.right}`}
                  stroke="var(--faint)"
                  strokeDasharray="4 4"
                />
                <text x={box.left + (0.5 + 8 * index) * rem} y={y(value)} dy="1.2em" fill="var(--muted)">
                  {label}
                </text>
              </g>
            ))}
            <clipPath id={clip}>
              <path
                d={`M${box.left - rem / 2},${box.top - rem / 2}H${width}V${box.bottom + rem / 3}H${box.left - rem / 2}Z`}
              />
            </clipPath>
            <g clipPath={`url(#${clip})`}>
              {drawn.map((each) => (
                <CurveMarks key={each.label} drawn={each} x={x} y={y} box={box} />
              ))}
            </g>
            <Cursor
              box={box}
              x={x}
              format={(at) => (view.x === "step" ? `step ${formatCount(at)}` : `${formatValue(at)} s`)}
              onZoom={view.setZoom}
            />
          </>
        );
      }}
    </Figure>
  );
}
