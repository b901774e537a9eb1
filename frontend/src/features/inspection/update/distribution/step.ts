import { groupBy, sumBy } from "lodash-es";
import type { UpdateProps } from "@/features/inspection/update/PseudocodeLine";
import type { DistributionStep } from "@/shared/api/types";
import { bulkOf, massesOf, padded, spacingOf, type Mass } from "@/shared/lib/distributions";
import type { Range, Values } from "@/shared/lib/numbers";

export type StepProps = UpdateProps & { step: DistributionStep };

/** The one range of returns that all of a step's plots run along. */
export function rangeOf({ next, moved, projected, predicted }: DistributionStep): Range {
  const all = [next, moved, projected ?? moved, predicted].map(massesOf);
  const least = projected ? spacingOf(massesOf(projected)) : 0;
  // Every quantile is pushed, so none may be left out.
  return padded(bulkOf(all, projected ? 0.001 : 0) ?? [0, 0], projected ? 0.02 : 0.06, least);
}

/** From 0 to above the highest of these. */
export const upTo = (heights: number[]): Range => [0, 1.25 * Math.max(0, ...heights) || 1];

export const probabilitiesOf = (...distributions: Mass[][]) =>
  distributions.flat().map(({ probability }) => probability);

/** After a terminal transition every value is the same one, and their probabilities add up. */
export const merged = (masses: Mass[]): Mass[] =>
  Object.values(groupBy(masses, "value")).map((equals) => ({
    value: equals[0]!.value,
    probability: sumBy(equals, "probability"),
  }));

export const differences = (after: Values, before: Values): Values =>
  after.map((value, index) => (value === null || before[index] == null ? null : value - before[index]));

/** The share of returns that should lie below quantile `index`, counted from 0. */
export const tauOf = (index: number, count: number) => (index + 0.5) / count;

/** How hard the target's values on each side pull a quantile, before τ and 1 − τ weigh them. */
export function pullsOn(quantile: number, targets: Mass[], kappa: number) {
  const pull = (side: number) =>
    sumBy(targets, ({ value, probability }) => {
      const distance = Math.max(0, side * (value - quantile));
      return probability * (kappa ? Math.min(distance / kappa, 1) : Math.sign(distance));
    });
  return { up: pull(1), down: pull(-1) };
}
