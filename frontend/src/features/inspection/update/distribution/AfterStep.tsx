import { massesOf } from "@/shared/lib/distributions";
import { maxAbs } from "@/shared/lib/numbers";
import { AtomChanges } from "./AtomChanges";
import { DistributionPlot } from "./DistributionPlot";
import { actionColor, COLORS, Stems } from "./marks";
import { ReturnsPlot } from "./ReturnsPlot";
import { differences, rangeOf, type StepProps } from "./step";

/** The prediction after the step. One step is too small to see in it, so the change has a plot of its own. */
export function AfterStep({ sample, step }: Pick<StepProps, "sample" | "step">) {
  const { predicted, predicted_after: after } = step;
  const moves = differences(after.values, predicted.values);
  const reach = 1.1 * maxAbs(moves) || 1;
  return (
    <>
      <DistributionPlot
        title="Z(s, a) after the step"
        step={step}
        part="predicted_after"
        color={actionColor(sample.action)}
        mean="Q(s, a)"
      />
      {step.projected ? (
        <AtomChanges
          title="The change in each atom's probability"
          unit="change"
          step={step}
          values={differences(after.probabilities, predicted.probabilities)}
        />
      ) : (
        <ReturnsPlot
          title="How far each quantile moved"
          returns={rangeOf(step)}
          heights={[-reach, reach]}
          unit="change"
        >
          {(scales) => (
            <Stems
              scales={scales}
              masses={massesOf({ values: predicted.values, probabilities: moves })}
              color={COLORS.neutral}
            />
          )}
        </ReturnsPlot>
      )}
    </>
  );
}
