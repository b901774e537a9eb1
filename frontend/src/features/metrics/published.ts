import type { Environment } from "@/shared/api/types";
import type { Baseline } from "@/shared/charts/baselines";
import { seriesColor } from "@/shared/lib/theme";

export const PUBLISHED_HELP =
  "Rings are Dopamine's published baselines: the mean training score of five seeds over the 250,000 steps before each. The dashes only join them, starting from random play. Dopamine's Rainbow has only n-step returns, priorities and the categorical head.";

/** The learning curves that were published under this run's protocol, led in from random play. */
export function baselinesOf({ reference }: Environment): Baseline[] {
  if (!reference) return [];
  return Object.entries(reference.curves).map(([label, { steps, scores }], index) => ({
    label,
    color: seriesColor(index + 2),
    steps: [0, ...steps],
    values: [reference.random, ...scores],
  }));
}
