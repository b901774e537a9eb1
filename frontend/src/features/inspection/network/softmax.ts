import { sum } from "lodash-es";
import { extentOf, type Values } from "@/shared/lib/numbers";

/** A Q-value that is not finite gets no share. */
export function softmax(qValues: Values, temperature: number): number[] {
  const [, highest] = extentOf(qValues);
  const weights = qValues.map((q) => (q === null ? 0 : Math.exp((q - highest) / temperature)));
  const total = sum(weights) || 1;
  return weights.map((weight) => weight / total);
}
