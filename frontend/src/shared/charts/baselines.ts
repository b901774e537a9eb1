import { extentOf, type Range } from "@/shared/lib/numbers";
import type { ColorName } from "@/shared/lib/theme";

/** Another agent's learning curve, known at a few steps. Its first point only leads in to the others. */
export interface Baseline {
  label: string;
  color: ColorName;
  steps: number[];
  values: number[];
}

/** On the straight line between the points on either side. Past the last, nothing is known. */
export function baselineAt({ steps, values }: Baseline, step: number): number | undefined {
  const next = steps.findIndex((each) => each >= step);
  if (next <= 0) return values[next];
  const share = (step - steps[next - 1]!) / (steps[next]! - steps[next - 1]!);
  return values[next - 1]! + share * (values[next]! - values[next - 1]!);
}

/** The data's range, widened towards the baselines within these steps while it keeps a quarter of the height. */
export function withBaselines([low, high]: Range, baselines: Baseline[], [start, end]: Range): Range {
  const inView = baselines.flatMap((baseline) =>
    [start, end, ...baseline.steps.filter((step) => step > start && step < end)].flatMap(
      (step) => baselineAt(baseline, step) ?? [],
    ),
  );
  const [lowest, highest] = extentOf([low, high, ...inView]);
  // A run whose scores hardly differ yet has no shape to lose.
  const room = 3 * Math.max(high - low, Math.abs(low) / 10, 1);
  const [down, up] = [low - lowest, highest - high];
  // Each side may have half of the room, and whatever the other leaves.
  const granted = (wanted: number, other: number) => Math.min(wanted, Math.max(room / 2, room - other));
  return [low - granted(down, up), high + granted(up, down)];
}
