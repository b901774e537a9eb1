import { clamp, uniq } from "lodash-es";
import type { Environment, Metric, Run, Series } from "@/shared/api/types";
import { hasAgent, hasNetwork } from "@/shared/api/watched";
import { trailingMean, type Reference, type Trace } from "@/shared/charts/traces";
import { seriesColor } from "@/shared/lib/theme";

/** Which metrics a chart shows, and how. */
export interface Layout {
  /** The metric that gives the chart its title, unit and help. */
  family: string;
  names: string[];
  traces: (curves: Series[]) => Trace[];
  /** Scores are measured against the environment's published ones. */
  isScore?: boolean;
  logarithmic?: boolean;
  isShare?: boolean;
  /** Added to the metric's help. */
  note?: string;
  /** Why a running agent has no points yet. */
  waitingFor: string;
}

const FIRST_EPISODE = "Starts when the first episode ends.";
const FIRST_UPDATE = "Starts with the first update, once the agent has some experience.";
const FIRST_EVALUATION = "Starts with the first periodic evaluation of a checkpoint.";

function smoothed(series: Series): Series {
  const window = clamp(Math.round(series.step.length / 20), 5, 30);
  return { ...series, mean: trailingMean(series.mean, window) };
}

const perEpisode = (name: string): Layout => ({
  family: name,
  names: [name],
  traces: (curves) =>
    curves.flatMap((series) => [
      { color: seriesColor(0), look: "dots", series },
      { label: "mean", color: seriesColor(0), look: "line", series: smoothed(series) },
    ]),
  waitingFor: FIRST_EPISODE,
});

const banded = (name: string, color = 0): Layout => ({
  family: name,
  names: [name],
  traces: (curves) =>
    curves.map((series) => ({ label: "mean", color: seriesColor(color), look: "band", series })),
  waitingFor: FIRST_UPDATE,
});

/** For a metric that is 0 or 1 at each step, whose band would fill the chart. */
const perWindow = (name: string): Layout => ({
  ...overlaid(name, { [name]: "mean" }, "line"),
  waitingFor: "Starts with the first steps.",
});

const overlaid = (
  family: string,
  labels: Record<string, string>,
  look: Trace["look"],
  firstColor = 0,
): Layout => ({
  family,
  names: Object.keys(labels),
  traces: (curves) =>
    Object.values(labels).map((label, index) => ({
      label,
      color: seriesColor(firstColor + index),
      look,
      series: curves[index]!,
    })),
  waitingFor: look === "marked" ? FIRST_EVALUATION : FIRST_UPDATE,
});

const isInfo = (name: string) => name.startsWith("info/");

/** A number in the environment's `info`: its last value in each episode, and its mean over the steps. */
const fromInfo = (family: string): Layout => ({
  family,
  names: [family, `${family}.mean`],
  traces: (curves) =>
    curves.flatMap((series, index) => [
      { color: seriesColor(index), look: "dots", series },
      { label: ["last", "mean"][index], color: seriesColor(index), look: "line", series: smoothed(series) },
    ]),
  note: "Dots are episodes, and lines their trailing means.",
  waitingFor: FIRST_EPISODE,
});

export const SCORE: Layout = { ...perEpisode("episode_return"), isScore: true };
const LENGTH = perEpisode("episode_length");
const TD_ERROR = banded("td_error", 1);
const OVERESTIMATION = overlaid(
  "predicted_q",
  { actual_return: "actual return", predicted_q: "predicted" },
  "marked",
  2,
);

/** The charts beside the game. */
export function stageLayouts(run: Run): Layout[] {
  if (hasAgent(run)) return [SCORE, TD_ERROR, OVERESTIMATION];
  return [SCORE, hasNetwork(run) ? TD_ERROR : LENGTH];
}

const SPECIAL = new Map<string, Layout>(
  Object.entries({
    episode_return: SCORE,
    episode_length: LENGTH,
    eval_return: { ...overlaid("eval_return", { eval_return: "mean" }, "marked"), isScore: true },
    td_error: TD_ERROR,
    predicted_q: OVERESTIMATION,
    actual_return: OVERESTIMATION,
    top_action_share: { ...banded("top_action_share"), isShare: true },
    explored: { ...perWindow("explored"), isShare: true },
  }),
);

/** Layers differ in these by factors, which is how vanishing and exploding show. */
const LOGARITHMIC = ["layer_grad_norm", "layer_sensitivity"];

export const familyOf = (metric: string) => metric.split(".")[0]!;

/** A chart for each kind of metric that a run has, its own last. Per-layer series, such as `dead_units.dense1`, share one. */
export function layoutsOf(metrics: Metric[], kinds: Metric[]): Layout[] {
  const families = uniq([...kinds, ...metrics].map(({ name }) => familyOf(name)));
  const layouts = families.flatMap((family) => {
    const members = metrics.filter(({ name }) => familyOf(name) === family);
    if (members.length === 0) return [];
    if (isInfo(family)) return fromInfo(family);
    if (members.length === 1 && members[0]?.name === family) return SPECIAL.get(family) ?? banded(family);
    const labels = members.map(({ name }) => [name, name.slice(family.length + 1) || name] as const);
    const logarithmic = LOGARITHMIC.includes(family);
    return { ...overlaid(family, Object.fromEntries(labels), "line"), logarithmic };
  });
  return [...new Set(layouts)];
}

export function referencesOf({ reference, solved_score }: Environment): Reference[] {
  const levels: Record<string, number | null> = reference?.published ?? { solved: solved_score };
  return Object.entries(levels).flatMap(([name, value]) => (value == null ? [] : [{ label: name, value }]));
}
