import { isEqual } from "lodash-es";
import type { ComponentProps, ReactNode } from "react";
import { Axes, boxOf } from "@/features/compare/figures/Axes";
import { Figure } from "@/features/compare/figures/Figure";
import { makeScale, paddedExtent, type Scale } from "@/features/compare/figures/scales";
import type { Dimension, SearchSummary, TrialSummary } from "@/shared/api/types";
import { formatTick, formatValue } from "@/shared/lib/format";
import type { Range } from "@/shared/lib/numbers";
import { bestSoFar, showSetting, trialRows } from "./trials";

const MARKS =
  "A dot is a trial’s final score. A ring is a pruned trial, at its training score when it was stopped. A cross diverged or failed.";

interface TrialChartProps {
  search: SearchSummary;
  about: ComponentProps<typeof Figure>["about"];
  height: number;
  legend?: ComponentProps<typeof Figure>["legend"];
  axis: { title: string; domain: Range; log?: boolean; labels?: Map<number, string> };
  placeOf: (trial: TrialSummary) => number;
  /** A further score that the axis must hold. */
  level?: number | null;
  children?: (x: Scale, y: Scale) => ReactNode;
}

const heightOf = ({ score, pruned_at }: TrialSummary) => score ?? pruned_at;
const isBad = ({ state }: TrialSummary) => state === "diverged" || state === "failed";

function Mark({ trial, isBest, size }: { trial: TrialSummary; isBest: boolean; size: number }) {
  if (isBad(trial))
    return (
      <path d={`M${-size},${-size}L${size},${size}M${-size},${size}L${size},${-size}`} stroke="var(--bad)" />
    );
  if (trial.score === null) return <circle r={size} fill="transparent" stroke="var(--faint)" />;
  return <circle r={isBest ? 1.6 * size : 1.15 * size} fill={`var(--series-${isBest ? 1 : 2})`} />;
}

/** Every trial that has ended, by its score and by some number. */
function TrialChart({ search, axis, placeOf, level, children, ...figure }: TrialChartProps) {
  const ended = search.trials.filter((trial) => heightOf(trial) !== null || isBad(trial));
  const isBest = ({ number }: TrialSummary) => number === search.best?.trial;
  return (
    <Figure
      {...figure}
      rows={() => trialRows(search.trials)}
      placeholder={ended.length > 0 ? undefined : "A trial appears when it ends."}
    >
      {({ width, height, rem }) => {
        const box = boxOf(width, height, rem);
        const x = makeScale(axis.domain, [box.left, box.right], axis.log);
        // Trials with no score get a row of their own, below the scale.
        const floor = box.bottom - (ended.some(isBad) ? rem : 0);
        const y = makeScale(paddedExtent([...ended.map(heightOf), level]), [floor, box.top]);
        return (
          <g strokeWidth={rem / 10}>
            <Axes box={box} x={x} y={y} title={axis.title} labels={axis.labels} />
            {children?.(x, y)}
            {ended
              .toSorted((one, other) => Number(isBest(one)) - Number(isBest(other)))
              .map((trial) => {
                const score = heightOf(trial);
                const top = score === null ? box.bottom - rem / 2 : y(score);
                return (
                  <g key={trial.number} transform={`translate(${x(placeOf(trial))},${top})`}>
                    <title>{`Trial ${trial.number}, ${trial.state}: ${formatValue(score)}`}</title>
                    <Mark trial={trial} isBest={isBest(trial)} size={0.22 * rem} />
                  </g>
                );
              })}
          </g>
        );
      }}
    </Figure>
  );
}

export function ProgressChart({ search, start }: { search: SearchSummary; start?: number | null }) {
  const last = search.trials.at(-1)?.number ?? 1;
  const steps = bestSoFar(search.trials);
  const staircase = (x: Scale, y: Scale) =>
    steps
      .map(({ number, score }, index) => (index ? `H${x(number)}V` : `M${x(number)},`) + y(score))
      .join("") + `H${x(last)}`;
  const startKey = { label: "starting settings, on fresh seeds", color: "--muted", dash: "7 3" } as const;
  return (
    <TrialChart
      search={search}
      about={{ title: "Best score so far", help: MARKS }}
      height={19}
      legend={[{ label: "best so far", color: "--series-1" }, ...(start == null ? [] : [startKey])]}
      axis={{ title: "trial", domain: [0, Math.max(last + 1, 10)] }}
      placeOf={({ number }) => number}
      level={start}
    >
      {(x, y) => (
        <g fill="none">
          {start != null && (
            <path
              d={`M${x.range()[0]},${y(start)}H${x.range()[1]}`}
              stroke={`var(${startKey.color})`}
              strokeDasharray={startKey.dash}
            />
          )}
          {steps.length > 0 && <path d={staircase(x, y)} stroke="var(--series-1)" />}
        </g>
      )}
    </TrialChart>
  );
}

export function SettingChart({ search, path }: { search: SearchSummary; path: string }) {
  const dimension: Dimension = search.space[path]!;
  const shared = { search, about: { title: `Score by ${path}`, help: MARKS }, height: 14 };
  if ("low" in dimension) {
    const { low, high, log } = dimension;
    // A logarithmic axis is labelled at powers of ten, of which a narrow range has one or none.
    const ticks = [low, Number(Math.sqrt(low * high).toPrecision(2)), high];
    const labels =
      log && high < 100 * low ? new Map(ticks.map((tick) => [tick, formatTick(tick)])) : undefined;
    const axis = { title: path, domain: paddedExtent([low, high], log), log, labels };
    return <TrialChart {...shared} axis={axis} placeOf={({ changes }) => changes[path] as number} />;
  }
  const choices = Array.from(dimension);
  const labels = new Map(choices.map((choice, place) => [place, showSetting(choice)]));
  // Spread a little by their number, or equal scores would hide each other.
  const placeOf = ({ changes, number }: TrialSummary) =>
    choices.findIndex((choice) => isEqual(choice, changes[path])) + (((number * 0.618) % 1) - 0.5) * 0.35;
  const axis = { title: path, domain: [-0.5, choices.length - 0.5] as Range, labels };
  return <TrialChart {...shared} axis={axis} placeOf={placeOf} />;
}
