import { orderBy } from "lodash-es";
import type { Values } from "./numbers";

/** Atari's 18 actions still get a row each. */
const MOST_LISTED = 18;
const SHORTLIST = 8;

export const isLongList = (count: number) => count > MOST_LISTED;

export const rowsFor = (count: number) => (isLongList(count) ? SHORTLIST : count);

/** The actions that get a row: all in order, or of a long list the highest few, with `kept` among them. */
export function shortlist(values: Values, kept?: number | null): number[] {
  const all = [...values.keys()];
  if (!isLongList(all.length)) return all;
  const best = orderBy(all, (action) => values[action] ?? -Infinity, "desc").slice(0, SHORTLIST);
  return kept == null || best.includes(kept) ? best : best.with(-1, kept);
}

/** Illegal actions take no part in a ranking or a scale. */
export function legalOnly(values: Values, illegal: number[] = []): Values {
  const ruledOut = new Set(illegal);
  return values.map((value, action) => (ruledOut.has(action) ? null : value));
}
