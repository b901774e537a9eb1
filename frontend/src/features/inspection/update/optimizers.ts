import type { RunConfig } from "@/shared/api/types";

const NAMES = { sgd: "Gradient descent", adam: "Adam", rmsprop: "RMSProp" };
const SQUARE = "v ← ρ · v + (1 − ρ) · g²";

export const optimizerName = ({ optimizer }: RunConfig) => NAMES[optimizer.kind];

/** From a gradient g to the change of a weight, as the run's optimiser does it. */
export function updateRuleOf({ optimizer }: RunConfig, weight: string): string[] {
  const step = `${weight} ← ${weight} − α · `;
  if (optimizer.kind === "sgd") return [`${step}g`];
  if (optimizer.kind === "adam")
    return ["m ← β₁ · m + (1 − β₁) · g", "v ← β₂ · v + (1 − β₂) · g²", `${step}m̂ / (√v̂ + ε)`];
  return optimizer.centered
    ? ["m ← ρ · m + (1 − ρ) · g", SQUARE, `${step}g / √(v − m² + ε)`]
    : [SQUARE, `${step}g / √(v + ε)`];
}
