import { PseudocodeLine } from "@/features/inspection/update/PseudocodeLine";
import { Equation } from "@/shared/drawing/Equation";
import { massesOf, meanOf } from "@/shared/lib/distributions";
import { formatPrecise } from "@/shared/lib/format";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { DistributionPlot } from "./DistributionPlot";
import { actionColor, COLORS } from "./marks";
import type { StepProps } from "./step";

/** The Bellman update, applied to every return of the next action's distribution. */
export function MoveLine({ run: { actions, config }, sample, step }: StepProps) {
  const { discount, target } = sample;
  const best = sample.next_action ?? 0;
  const gamma = config.n_step > 1 ? "γⁿ" : "γ";
  const isReward = config.rule.kind === "q_learning";
  const shift = isReward ? "r" : "b";
  const scorer = config.target.kind === "none" ? "online network" : "target network";
  return (
    <PseudocodeLine
      title="Move the distribution"
      code={`${isReward ? "" : `b = y − ${gamma} · Q(s′, a*)\n`}Z′ = ${shift} + ${gamma} · Z(s′, a*)`}
      why={[
        `The target is a whole distribution, and y only its mean. Each return that could follow the best next action a* keeps its probability, shrinks by the discount, and shifts by ${isReward ? "the reward" : "b"}.`,
        isReward ? "" : "Under this rule b is not the reward, but whatever gives Z′ the mean y.",
        discount === 0 ? "Nothing follows a terminal transition, so they all land on one value." : "",
      ].join(" ")}
    >
      <DistributionPlot
        title={`Z(s′, a*) by the ${scorer}`}
        step={step}
        part="next"
        color={actionColor(best)}
        mean="Q(s′, a*)"
      />
      <DistributionPlot
        title={`Z′ = ${formatPrecise(step.shift)} + ${formatPrecise(discount)} · Z(s′, a*)`}
        step={step}
        part="moved"
        color={COLORS.target}
        mean="y"
      />
      {!isReward && (
        <Equation
          label="Mean of the moved distribution"
          parts={[
            { symbol: "y", value: formatPrecise(target), note: "mean of Z′", isResult: true },
            "=",
            { symbol: shift, value: formatPrecise(step.shift), note: "shift" },
            "+",
            { symbol: gamma, value: formatPrecise(discount), note: discount === 0 ? "terminal" : "discount" },
            "·",
            {
              symbol: "Q(s′, a*)",
              value: formatPrecise(meanOf(massesOf(step.next))),
              note: <ActionLabel names={actions} index={best} />,
            },
          ]}
        />
      )}
    </PseudocodeLine>
  );
}
