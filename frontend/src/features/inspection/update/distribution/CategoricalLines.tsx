import { maxBy, sumBy } from "lodash-es";
import {
  ImportanceWeight,
  WeightedLoss,
  weightCode,
  weightNote,
} from "@/features/inspection/update/Importance";
import { PseudocodeLine } from "@/features/inspection/update/PseudocodeLine";
import { Equation } from "@/shared/drawing/Equation";
import { massesOf, spacingOf, type Mass } from "@/shared/lib/distributions";
import { formatPercent, formatPrecise } from "@/shared/lib/format";
import { argmaxBySize } from "@/shared/lib/numbers";
import { AtomChanges } from "./AtomChanges";
import { actionColor, Columns, COLORS, Stems } from "./marks";
import { ReturnsPlot } from "./ReturnsPlot";
import { merged, probabilitiesOf, rangeOf, upTo, type StepProps } from "./step";

/** Rounding leaves an atom that should be at 0 at, say, 7e−18. */
const formatAtom = (value: number | null | undefined, atoms: Mass[]) =>
  formatPrecise(value && Math.abs(value) < 1e-6 * spacingOf(atoms) ? 0 : value);

/** How the likeliest of the moved returns is shared between its two atoms. */
function Sharing({ moved, atoms }: { moved: Mass[]; atoms: Mass[] }) {
  const likeliest = maxBy(moved, "probability");
  if (!likeliest) return null;
  const above = atoms.findIndex(({ value }) => value > likeliest.value);
  if (above < 1) return null;
  const [low, high] = [atoms[above - 1]!.value, atoms[above]!.value];
  const share = (likeliest.value - low) / spacingOf(atoms);
  if (share < 1e-4 || share > 1 - 1e-4) return <p>The tallest stem is on an atom, which gets all of it.</p>;
  const part = (atom: number, of: number) => ({
    symbol: `to ${formatAtom(atom, atoms)}`,
    value: formatPrecise(of * likeliest.probability),
    note: formatPercent(of),
  });
  return (
    <Equation
      label="Sharing"
      parts={[
        {
          symbol: `from ${formatPrecise(likeliest.value)}`,
          value: formatPrecise(likeliest.probability),
          note: "the tallest stem",
          isResult: true,
        },
        "=",
        part(low, 1 - share),
        "+",
        part(high, share),
      ]}
    />
  );
}

function Projection({ step }: StepProps) {
  const [moved, target] = [merged(massesOf(step.moved)), massesOf(step.projected!)];
  const [low = 0, high = 0] = [target[0]?.value, target.at(-1)?.value];
  const beyond = sumBy(moved, ({ value, probability }) => (value < low || value > high ? probability : 0));
  return (
    <PseudocodeLine
      title="Project onto the atoms"
      code="t = Z′, shared out among the atoms"
      why={`The network can put probability only on its ${step.predicted.values.length} atoms, from ${formatPrecise(low)} to ${formatPrecise(high)}. Each moved return is shared between the atoms on either side of it, and the nearer gets more.${
        beyond >= 0.005
          ? ` Here ${formatPercent(beyond)} lies beyond the range and goes to its edge, so the mean of t is not quite y.`
          : ""
      }`}
    >
      <ReturnsPlot
        title="Projection"
        legend={{ "Z′": COLORS.neutral, "target t": COLORS.target }}
        returns={rangeOf(step)}
        heights={upTo(probabilitiesOf(moved, target))}
        unit="probability"
      >
        {(scales) => (
          <>
            <Columns scales={scales} masses={target} color={COLORS.target} />
            <Stems scales={scales} masses={moved} color={COLORS.neutral} />
          </>
        )}
      </ReturnsPlot>
      <Sharing moved={moved} atoms={target} />
    </PseudocodeLine>
  );
}

function CrossEntropy(props: StepProps) {
  const { run, sample, step } = props;
  const [predicted, target] = [massesOf(step.predicted), massesOf(step.projected!)];
  const color = actionColor(sample.action);
  const entropy = -sumBy(target, ({ probability }) => probability && probability * Math.log(probability));
  return (
    <PseudocodeLine
      title="Measure the error"
      code={`a = softmax(logits)\n${weightCode(run.config)}L = −w · Σ tᵢ ln aᵢ`}
      why={`The loss is a classifier's cross-entropy, with the atoms as its classes; a now stands for the predicted probabilities. It cannot fall below the target's own entropy. The rest is the KL divergence${
        run.config.replay.kind === "prioritized" ? ", which sets the new priority" : ""
      }. ${weightNote(run.config)}`}
    >
      <ReturnsPlot
        title="Prediction and target"
        legend={{ "prediction a": color, "target t, in outline": COLORS.neutral }}
        returns={rangeOf(step)}
        heights={upTo(probabilitiesOf(predicted, target))}
        unit="probability"
      >
        {(scales) => (
          <>
            <Columns scales={scales} masses={predicted} color={color} />
            <Columns scales={scales} masses={target} color={COLORS.neutral} isOutline />
          </>
        )}
      </ReturnsPlot>
      <ImportanceWeight {...props} />
      <WeightedLoss sample={sample} symbol="−Σ t ln a" note="cross-entropy" />
      <Equation
        label="KL divergence"
        parts={[
          { symbol: "KL", value: formatPrecise(step.surprise), note: "surprise", isResult: true },
          "=",
          { symbol: "−Σ t ln a", value: formatPrecise(sample.loss), note: "cross-entropy" },
          "−",
          { symbol: "−Σ t ln t", value: formatPrecise(entropy), note: "entropy of t" },
        ]}
      />
    </PseudocodeLine>
  );
}

function SoftmaxGradient({ step }: StepProps) {
  const { gradient, predicted, projected } = step;
  const atom = argmaxBySize(gradient);
  return (
    <PseudocodeLine
      title="Find the gradient"
      code="∂L/∂logits = w · (a − t)"
      why="The softmax classifier's rule, a − t, is here the real gradient. The step goes against it: an atom with too much probability (orange) is pushed down, and one with too little (blue) up. The pushes add up to 0."
    >
      <AtomChanges title="The gradient at each atom" unit="a − t" step={step} values={gradient} />
      <Equation
        label="Gradient at one atom"
        parts={[
          {
            symbol: "a − t",
            value: formatPrecise(gradient[atom]),
            note: `largest, at ${formatAtom(predicted.values[atom], massesOf(predicted))}`,
            isResult: true,
          },
          "=",
          { symbol: "a", value: formatPrecise(predicted.probabilities[atom]), note: "prediction" },
          "−",
          { symbol: "t", value: formatPrecise(projected?.probabilities[atom]), note: "target" },
        ]}
      />
    </PseudocodeLine>
  );
}

export function CategoricalLines(props: StepProps) {
  return (
    <>
      <Projection {...props} />
      <CrossEntropy {...props} />
      <SoftmaxGradient {...props} />
    </>
  );
}
