import { showValue } from "@/features/settings/edits";
import type { TrialSummary } from "@/shared/api/types";

/** Null is a value that can be searched, where elsewhere it is a blank. */
export const showSetting = (value: unknown) => (value === null ? "null" : showValue(value));

/** The best score up to each trial that has one. */
export function bestSoFar(trials: Pick<TrialSummary, "number" | "score">[]) {
  let best = -Infinity;
  return trials.flatMap(({ number, score }) =>
    score === null ? [] : { number, score: (best = Math.max(best, score)) },
  );
}

export const trialRows = (trials: TrialSummary[]) =>
  trials.map(({ number, run_id, state, step, score, pruned_at, changes }) => ({
    trial: number,
    run: run_id,
    state,
    step,
    score,
    pruned_at,
    ...Object.fromEntries(
      Object.entries(changes).map(([path, value]) => [
        path,
        typeof value === "number" ? value : showSetting(value),
      ]),
    ),
  }));
