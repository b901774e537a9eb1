import { sortedLastIndexBy } from "lodash-es";
import type { Values } from "./numbers";

/** Atari's 18 actions still get a row each. */
const MOST_LISTED = 18;
const SHORTLIST = 8;

export const isLongList = (count: number) => count > MOST_LISTED;

export const rowsFor = (count: number) => (isLongList(count) ? SHORTLIST : count);

/** The actions that get a row: all in order, or of a long list the highest few, with `kept` among them. */
export function shortlist(values: Values, kept?: number | null): number[] {
  if (!isLongList(values.length)) return [...values.keys()];
  // One pass, since sorting thousands of actions for each frame would hold up the page.
  const best: number[] = [];
  const rank = (action: number) => -(values[action] ?? -Infinity);
  for (const action of values.keys()) {
    if (best.length === SHORTLIST && rank(action) >= rank(best.at(-1)!)) continue;
    best.splice(sortedLastIndexBy(best, action, rank), 0, action);
    best.splice(SHORTLIST);
  }
  return kept == null || best.includes(kept) ? best : best.with(-1, kept);
}

/** Illegal actions take no part in a ranking or a scale. */
export function legalOnly(values: Values, illegal: number[] = []): Values {
  const ruledOut = new Set(illegal);
  return values.map((value, action) => (ruledOut.has(action) ? null : value));
}
