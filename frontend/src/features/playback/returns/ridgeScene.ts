import { max, sum } from "lodash-es";
import { choiceOf } from "@/features/playback/choice";
import { binQuantiles, bulkOf, massesOf, padded, spacingOf } from "@/shared/lib/distributions";
import { argmax, type Range } from "@/shared/lib/numbers";
import { shortlist } from "@/shared/lib/shortlist";
import type { Frame } from "@/shared/stream/frame";
import type { Ridge, RidgeScene } from "./paintRidges";
import { steadyRange } from "./steadyRange";

const BINS = 128;
/** Time constants. Emphasis eases too, or an agent that dithers between two actions would strobe. */
const EASING_MS = { grow: 70, shrink: 300, peak: 500, emphasis: 90 };
const LONGEST_TICK_MS = 60;

const MASS_WORTH_SEEING = 0.3;

/**
 * The probability that must fit in a lane. A spike, such as that of falling into a hole, may be cut short,
 * where it would flatten much else. It can be shared between two atoms.
 */
function heightNeeded({ bins, masses }: Ridge): number {
  if (bins) return max(bins)!;
  const [tallest = 0, , ...rest] = masses.map(({ probability }) => probability).sort((a, b) => b - a);
  return Math.min(tallest, Math.max(2.5 * (rest[0] ?? 0), tallest * (1 - sum(rest) / MASS_WORTH_SEEING)));
}

/** Turns frames into scenes. The distributions are always the newest frame's own, and only the scales ease. */
export function ridgeScenes(head: "categorical" | "quantile") {
  const rangeFor = steadyRange();
  let rows: Omit<Ridge, "emphasis">[] = [];
  let [chosen, spacing, lastTime] = [0, 0, 0];
  let goal: Range | undefined;
  let last: RidgeScene | undefined;

  function setFrame(frame: Frame, time: number) {
    const { q_values, distributions, action: taken } = choiceOf(frame);
    chosen = taken ?? argmax(q_values);
    rows = shortlist(q_values, taken).map((action) => {
      const distribution = distributions?.[action];
      return { action, mean: q_values[action] ?? null, masses: distribution ? massesOf(distribution) : [] };
    });
    const all = rows.map(({ masses }) => masses);
    spacing = head === "categorical" ? (max(all.map(spacingOf)) ?? 0) : 0;
    const bulk = bulkOf(all);
    if (bulk) goal = rangeFor(padded(bulk, 0.02, spacing / 2), time);
  }

  /** `isMoving` while a later call would give another scene. */
  function sceneAt(time: number): (RidgeScene & { isMoving: boolean }) | undefined {
    if (!goal) return;
    const elapsed = Math.min(time - lastTime, LONGEST_TICK_MS);
    lastTime = time;
    let isMoving = false;
    function ease(from: number | undefined, to: number, easingMs: number, tolerance: number) {
      if (from === undefined || Math.abs(to - from) <= tolerance) return to;
      isMoving = true;
      return to + (from - to) * Math.exp(-elapsed / easingMs);
    }

    const pixel = (goal[1] - goal[0]) / 1000;
    // Mass is out of sight until the axis has grown, so that is quicker.
    const isGrowing = last && (goal[0] < last.range[0] || goal[1] > last.range[1]);
    const rangeMs = isGrowing ? EASING_MS.grow : EASING_MS.shrink;
    const range = goal.map((end, side) => ease(last?.range[side], end, rangeMs, pixel)) as Range;
    const ridges = rows.map((row, place) => ({
      ...row,
      bins: head === "quantile" && row.masses.length > 0 ? binQuantiles(row.masses, range, BINS) : undefined,
      emphasis: ease(last?.ridges[place]?.emphasis, Number(row.action === chosen), EASING_MS.emphasis, 0.02),
    }));
    const tallest = max(ridges.map(heightNeeded)) || 1;
    // The scale rises at once, so that nothing but a spike is ever cut short.
    const peak = Math.max(tallest, ease(last?.peak, tallest, EASING_MS.peak, tallest / 100));
    last = { ridges, range, peak, spacing };
    return { ...last, isMoving };
  }

  return { setFrame, sceneAt };
}
