import type { ReactNode } from "react";
import type { RunConfig, Sample } from "@/shared/api/types";
import { Equation } from "@/shared/drawing/Equation";
import { formatPrecise } from "@/shared/lib/format";
import type { UpdateProps } from "./PseudocodeLine";

const isWeighted = ({ replay }: RunConfig) => replay.kind === "prioritized";

/** A line of pseudocode, or none. */
export const weightCode = (config: RunConfig) => (isWeighted(config) ? "w = (least p / p)^β\n" : "");

export const weightNote = (config: RunConfig) =>
  isWeighted(config)
    ? "A transition that is sampled more often than others gets a smaller importance weight w, to correct the bias. Its priority p sets its sampling probability, and the batch's least likely transition has w = 1."
    : "Every transition is equally likely to be sampled, so its importance weight w is simply 1.";

export function ImportanceWeight({ run, update, sample }: UpdateProps) {
  if (!isWeighted(run.config)) return null;
  return (
    <Equation
      label="Importance weight"
      parts={[
        { symbol: "w", value: formatPrecise(sample.weight), note: "importance", isResult: true },
        "= (",
        { symbol: "least p", value: formatPrecise(update.least_priority), note: "in the batch" },
        "/",
        { symbol: "p", value: formatPrecise(sample.priority), note: "priority" },
        ") ^",
        { symbol: "β", value: formatPrecise(update.beta), note: "correction" },
      ]}
    />
  );
}

/** `symbol` and `note` name the loss before weighting. */
export function WeightedLoss({ sample, symbol, note }: { sample: Sample; symbol: string; note: ReactNode }) {
  const { weight, loss } = sample;
  return (
    <Equation
      label="Loss"
      parts={[
        {
          symbol: "L",
          value: formatPrecise(weight === null || loss === null ? null : weight * loss),
          note: "loss",
          isResult: true,
        },
        "=",
        { symbol: "w", value: formatPrecise(weight), note: "importance" },
        "·",
        { symbol, value: formatPrecise(loss), note },
      ]}
    />
  );
}
