import {
  ImportanceWeight,
  WeightedLoss,
  weightCode,
  weightNote,
} from "@/features/inspection/update/Importance";
import { PseudocodeLine } from "@/features/inspection/update/PseudocodeLine";
import { Equation } from "@/shared/drawing/Equation";
import { massesOf } from "@/shared/lib/distributions";
import { formatPrecise } from "@/shared/lib/format";
import { argmaxBySize, maxAbs } from "@/shared/lib/numbers";
import { actionColor, COLORS } from "./marks";
import { ReturnsPlot, type Scales } from "./ReturnsPlot";
import { pullsOn, rangeOf, tauOf, type StepProps } from "./step";

const LONGEST_PUSH_REM = 2.6;

/** An arrow from a quantile, the way that the step would take it. */
function arrow(length: number, rem: number) {
  const head = Math.sign(length) * Math.min(Math.abs(length), rem / 4);
  return `M0 0H${length}m${-head} ${-head * 0.7}L${length} 0l${-head} ${head * 0.7}`;
}

/** The target's cumulative distribution, which each quantile should lie on at the height of its τ. */
function Staircase({ scales, sample, step, pushed }: StepProps & { scales: Scales; pushed?: boolean }) {
  const { x, y, rem } = scales;
  const { values } = step.predicted;
  const [left, right] = x.range();
  const targets = massesOf(step.moved);
  const stairs = targets.map(({ value }, index) => `H${x(value)}V${y((index + 1) / targets.length)}`);
  const reach = maxAbs(step.gradient) || 1;
  return (
    <>
      <path
        d={`M${left} ${y(0)}${stairs.join("")}H${right}`}
        fill="none"
        stroke={COLORS.target}
        strokeWidth={rem / 7}
      />
      {values.map((value, index) => {
        const [tau, slope] = [tauOf(index, values.length), step.gradient[index] ?? 0];
        if (value === null) return null;
        return (
          <g key={index} transform={`translate(${x(value)} ${y(tau)})`}>
            <title>{`τ ${formatPrecise(tau)}: ${formatPrecise(value)}, gradient ${formatPrecise(slope)}`}</title>
            {pushed && (
              <path
                d={arrow((-LONGEST_PUSH_REM * rem * slope) / reach, rem)}
                fill="none"
                stroke={COLORS.neutral}
              />
            )}
            <circle r={rem / (values.length > 64 ? 8 : 4.5)} fill={actionColor(sample.action)} />
          </g>
        );
      })}
    </>
  );
}

function QuantileLoss(props: StepProps & { kappa: number }) {
  const { run, sample, step, kappa } = props;
  const code = [
    "uᵢⱼ = z′ⱼ − zᵢ",
    `ρᵢⱼ = |τᵢ − [uᵢⱼ < 0]| · ${kappa ? "κ · huber(uᵢⱼ / κ)" : "|uᵢⱼ|"}`,
    `${weightCode(run.config)}L = w · Σᵢ meanⱼ ρᵢⱼ`,
  ];
  return (
    <PseudocodeLine
      title="Measure the error"
      code={code.join("\n")}
      why={[
        "Quantile zᵢ should have a share τᵢ = (i + ½)/N of the target's values z′ⱼ below it, which puts its dot on the staircase. Being too low costs τ times the error, and being too high 1 − τ times.",
        kappa > 0 && `Errors below κ = ${formatPrecise(kappa)} are squared.`,
        run.config.replay.kind === "prioritized" && "The quantile loss also sets the new priority.",
        weightNote(run.config),
      ]
        .filter(Boolean)
        .join(" ")}
    >
      <ReturnsPlot
        title="Prediction and target"
        legend={{ "each quantile, at its τ": actionColor(sample.action), "share of Z′ below": COLORS.target }}
        returns={rangeOf(step)}
        heights={[0, 1]}
        unit="share τ"
        tall
      >
        {(scales) => <Staircase {...props} scales={scales} />}
      </ReturnsPlot>
      <ImportanceWeight {...props} />
      <WeightedLoss sample={sample} symbol="Σ mean ρ" note="quantile loss" />
    </PseudocodeLine>
  );
}

function QuantileGradient(props: StepProps & { kappa: number }) {
  const { step, kappa } = props;
  const index = argmaxBySize(step.gradient);
  const [quantile, tau] = [step.predicted.values[index], tauOf(index, step.gradient.length)];
  const { up, down } = pullsOn(quantile ?? NaN, massesOf(step.moved), kappa);
  return (
    <PseudocodeLine
      title="Find the gradient"
      code="∂L/∂zᵢ = w · ((1 − τᵢ) · below − τᵢ · above)"
      why={`The push is lopsided. Target values above a quantile pull it up with τ, and those below pull it down with 1 − τ, however far off they are. ${
        kappa
          ? "One that is within κ counts only as its distance over κ, so the quantile rests near the staircase, and not exactly on it."
          : "The two balance when a share τ lies below."
      }`}
    >
      <ReturnsPlot
        title="The push on each quantile, against its gradient"
        returns={rangeOf(step)}
        heights={[0, 1]}
        unit="share τ"
        tall
      >
        {(scales) => <Staircase {...props} scales={scales} pushed />}
      </ReturnsPlot>
      <Equation
        label="Gradient at one quantile"
        parts={[
          {
            symbol: "gradient",
            value: formatPrecise(step.gradient[index]),
            note: `largest, at ${formatPrecise(quantile)}`,
            isResult: true,
          },
          "=",
          { symbol: "1 − τ", value: formatPrecise(1 - tau) },
          "·",
          {
            symbol: "below",
            value: formatPrecise(down),
            note: kappa ? "eased share" : "share of Z′",
          },
          "−",
          { symbol: "τ", value: formatPrecise(tau) },
          "·",
          {
            symbol: "above",
            value: formatPrecise(up),
            note: kappa ? "eased share" : "share of Z′",
          },
        ]}
      />
    </PseudocodeLine>
  );
}

export function QuantileLines(props: StepProps & { kappa: number }) {
  return (
    <>
      <QuantileLoss {...props} />
      <QuantileGradient {...props} />
    </>
  );
}
