import type { Backprop, Run, WeightStep } from "@/shared/api/types";
import { Equation } from "@/shared/drawing/Equation";
import { formatCount, formatPrecise, formatToShow } from "@/shared/lib/format";
import { optimizerName, updateRuleOf } from "./optimizers";
import { PseudocodeLine, Captioned } from "./PseudocodeLine";

type MaybeNumber = number | null | undefined;

const WHY = {
  sgd: "The step is simply the gradient times the rate.",
  adam: "It follows m, a running mean of the gradient, so it can go against this batch's g. Dividing by √v makes steps about α long, however small the gradient. Both means start at 0, and m̂ and v̂ make up for that.",
  rmsprop: "It divides the gradient by its usual size, so that steps are about α long.",
};

const term = (symbol: string, value: MaybeNumber, note?: string) => ({
  symbol,
  value: formatPrecise(value),
  note,
});
const result = (...given: Parameters<typeof term>) => ({ ...term(...given), isResult: true });
/** A setting keeps all of its digits: 0.99999 is not 1. */
const setting = (symbol: string, value: number) => ({ symbol, value: String(value).replace("-", "−") });

interface MeanProps {
  step: WeightStep;
  of: "mean" | "mean_square";
  decay: [symbol: string, value: number];
}

function RunningMean({ step: { gradient, state_before, state_after }, of, decay: [rho, decay] }: MeanProps) {
  const isSquare = of === "mean_square";
  const symbol = isSquare ? "v" : "m";
  return (
    <Equation
      label={isSquare ? "Mean square" : "Mean gradient"}
      parts={[
        result(symbol, state_after[of], isSquare ? "mean square" : "mean gradient"),
        "=",
        setting(rho, decay),
        "·",
        term(symbol, state_before[of], "before"),
        "+",
        term(`(1 − ${rho})`, 1 - decay),
        "·",
        isSquare ? term("g²", gradient && gradient ** 2) : term("g", gradient),
      ]}
    />
  );
}

function Change({ run, step, rate }: { run: Run; step: WeightStep; rate: number }) {
  const { optimizer } = run.config;
  const { mean, mean_square, count } = step.state_after;
  const [m, v, t] = [mean ?? NaN, mean_square ?? NaN, count ?? NaN];
  const start = [result("ΔW", step.change, "change"), "=", term("−α", -rate), "·"];
  const g = term("g", step.gradient);
  if (optimizer.kind === "sgd") return <Equation label="Change" parts={[...start, g]} />;
  if (optimizer.kind === "rmsprop") {
    const { decay, centered, root_eps } = optimizer;
    const spread = centered ? [term("v", v), "−", term("m²", m ** 2)] : [term("v", v)];
    const square = Math.max(0, v - (centered ? m ** 2 : 0)) + root_eps;
    return (
      <>
        {centered && <RunningMean step={step} of="mean" decay={["ρ", decay]} />}
        <RunningMean step={step} of="mean_square" decay={["ρ", decay]} />
        <Equation label="Divisor" parts={[result("d²", square), "=", ...spread, "+", term("ε", root_eps)]} />
        <Equation label="Change" parts={[...start, g, "/", term("d", Math.sqrt(square))]} />
      </>
    );
  }
  const { beta1, beta2, eps } = optimizer;
  const [first, second] = [1 - beta1 ** t, 1 - beta2 ** t];
  const note = `t = ${formatCount(t)}`;
  return (
    <>
      <RunningMean step={step} of="mean" decay={["β₁", beta1]} />
      <RunningMean step={step} of="mean_square" decay={["β₂", beta2]} />
      <Equation
        label="Corrected mean"
        parts={[result("m̂", m / first), "=", term("m", m), "/", term("(1 − β₁ᵗ)", first, note)]}
      />
      <Equation
        label="Corrected mean square"
        parts={[result("v̂", v / second), "=", term("v", v), "/", term("(1 − β₂ᵗ)", second, note)]}
      />
      <Equation
        label="Change"
        parts={[
          ...start,
          term("m̂", m / first),
          "/",
          term("(√v̂ + ε)", Math.sqrt(v / second) + eps, `ε = ${formatPrecise(eps)}`),
        ]}
      />
    </>
  );
}

interface OptimizerStepProps {
  run: Run;
  pass: Backprop;
  name: string;
  step: WeightStep;
}

/** One weight, from the batch's gradient to its new value. */
export function OptimizerStep({ run, pass, name, step }: OptimizerStepProps) {
  const { index, before, after, change } = step;
  // A step is tiny beside a weight, so weights get as many digits as it takes to see them move.
  const weight = (value: MaybeNumber) => formatToShow(value, Math.abs(change ?? 0));
  return (
    <PseudocodeLine
      title={`${optimizerName(run.config)}'s step`}
      code={["g = c · mean ∂L/∂W", ...updateRuleOf(run.config, "W")].join("\n")}
      why={WHY[run.config.optimizer.kind]}
    >
      <Captioned title={`W[${index.join(", ")}] of ${name}, which this transition pulls hardest`} wide>
        <Equation
          label="Clipped gradient"
          parts={[
            result("g", step.gradient),
            "=",
            term("c", pass.clip_factor, "clipping"),
            "·",
            term("mean ∂L/∂W", step.batch_gradient, "over the batch"),
          ]}
        />
      </Captioned>
      <Change run={run} step={step} rate={pass.learning_rate} />
      <Equation
        label="New weight"
        parts={[
          { symbol: "new W", value: weight(after), note: "as learned", isResult: true },
          "=",
          { symbol: "W", value: weight(before) },
          "+",
          term("ΔW", change),
        ]}
      />
    </PseudocodeLine>
  );
}
