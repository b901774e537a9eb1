import { ActionBars } from "@/features/inspection/ActionBars";
import type { RunConfig } from "@/shared/api/types";
import { Equation } from "@/shared/drawing/Equation";
import { formatPrecise } from "@/shared/lib/format";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { DescriptionList } from "@/shared/ui/DescriptionList";
import { AfterStep } from "./distribution/AfterStep";
import { DistributionPlot } from "./distribution/DistributionPlot";
import { actionColor } from "./distribution/marks";
import { ImportanceWeight, WeightedLoss, weightCode, weightNote } from "./Importance";
import { optimizerName, updateRuleOf } from "./optimizers";
import { PseudocodeLine, Captioned, type UpdateProps } from "./PseudocodeLine";
import { QChange } from "./QChange";

export function Prediction({ run: { actions }, sample }: UpdateProps) {
  const { q_values, action, illegal, distribution } = sample;
  return (
    <PseudocodeLine
      title="Predict"
      code={distribution ? "Q(s, a; θ) = mean of Z(s, a; θ)" : "Q(s, a; θ)"}
      why={`The online network ${distribution ? "gives every action a distribution of returns, Z" : "values every action"}. Only the one that was taken can be checked against what followed.`}
    >
      <Captioned title="Q(s, ·) by the online network">
        <ActionBars
          label="Q(s, ·)"
          names={actions}
          values={q_values}
          marked={action}
          illegal={illegal}
          format={formatPrecise}
        />
      </Captioned>
      <Equation
        label="Prediction"
        parts={[
          {
            symbol: "Q(s, a)",
            value: formatPrecise(q_values[action]),
            note: <ActionLabel names={actions} index={action} />,
            isResult: true,
          },
        ]}
      />
      {distribution && (
        <DistributionPlot
          title="Z(s, a), along the return"
          step={distribution}
          part="predicted"
          color={actionColor(action)}
          mean="Q(s, a)"
        />
      )}
    </PseudocodeLine>
  );
}

const nStepNote = ({ n_step }: RunConfig) =>
  n_step > 1 && ` r is the discounted sum of up to n\u00a0=\u00a0${n_step} rewards.`;

const munchausenCode = ({ n_step, target }: RunConfig) =>
  `y = r + α · clip(τ ln π(a|s), −1, 0)\n+ ${n_step > 1 ? "γⁿ" : "γ"} · τ ln Σ exp(Q(s′, ·; ${target.kind === "none" ? "θ" : "θ⁻"}) / τ)`;

/** For a rule that takes no plain max, this shows what went in and what came out. */
function OtherTarget({ run: { actions, config }, sample }: UpdateProps) {
  const { rule } = config;
  const { reward, discount, next_q_target, target } = sample;
  const scorer = config.target.kind === "none" ? "online network, which is its own target" : "target network";
  return (
    <PseudocodeLine
      title="Build the target"
      code={rule.kind === "custom" ? `y = ${rule.name}(batch, online, target)` : munchausenCode(config)}
      why={
        <>
          {rule.kind === "custom"
            ? "Your own rule is given the batch and both networks, and returns this transition's target."
            : `Munchausen DQN takes a soft maximum at the temperature τ, and lowers the reward of an action that its softmax policy π finds unlikely.${rule.kind === "munchausen" ? ` Here τ = ${rule.tau} and α = ${rule.alpha}.` : ""}`}
          {sample.next_illegal.length > 0 &&
            (rule.kind === "custom"
              ? " To the rule, an illegal action's Q is just below the lowest legal one."
              : " Illegal actions take no part in it.")}
          {nStepNote(config)}
        </>
      }
    >
      <Captioned title={`Q(s′, ·) by the ${scorer}`}>
        <ActionBars
          label="Q(s′, ·) that scores"
          names={actions}
          values={next_q_target}
          illegal={sample.next_illegal}
          marked={sample.next_action ?? undefined}
          format={formatPrecise}
        />
      </Captioned>
      <Equation
        label="Target"
        parts={[
          { symbol: "y", value: formatPrecise(target), note: "target", isResult: true },
          "from",
          { symbol: "r", value: formatPrecise(reward), note: "reward" },
          "and",
          {
            symbol: config.n_step > 1 ? "γⁿ" : "γ",
            value: formatPrecise(discount),
            note: discount === 0 ? "terminal" : "discount",
          },
        ]}
      />
    </PseudocodeLine>
  );
}

export function Target(props: UpdateProps) {
  const { run, sample } = props;
  const { actions, config } = run;
  if (config.rule.kind !== "q_learning") return <OtherTarget {...props} />;
  const { reward, discount, next_q_online, next_q_target, next_action, next_value, target } = sample;
  const frozen = config.target.kind !== "none";
  const [theta, scorer] = frozen ? ["θ⁻", "target network"] : ["θ", "online network itself"];
  const gamma = config.n_step > 1 ? "γⁿ" : "γ";
  const future = next_q_online ? `Q(s′, a*; ${theta})` : `max Q(s′, ·; ${theta})`;
  const illegal = sample.next_illegal;
  const bars = { names: actions, illegal, marked: next_action ?? undefined, format: formatPrecise };
  return (
    <PseudocodeLine
      title="Build the target"
      code={
        <>
          {next_q_online && "a* = argmax Q(s′, ·; θ)\n"}y = r + {gamma} · {future}
        </>
      }
      why={
        <>
          {next_q_online
            ? "Double DQN: the online network chooses the next action and the target network scores it, so one network's lucky error is not both picked and believed."
            : `The ${scorer} both chooses the next action and scores it.`}
          {next_q_online?.join() === next_q_target.join() && " Just after a copy, as here, the two agree."}
          {illegal.length > 0 && " Only actions that are legal in s′ can be chosen."}
          {nStepNote(config)}
          {discount === 0 && " This transition is terminal, so nothing follows the reward."}
        </>
      }
    >
      {next_q_online && (
        <Captioned title="The online network chooses a*">
          <ActionBars label="Q(s′, ·) by the online network" values={next_q_online} {...bars} />
        </Captioned>
      )}
      <Captioned title={next_q_online ? "The target network scores it" : `Q(s′, ·) by the ${scorer}`}>
        <ActionBars label="Q(s′, ·) that scores" values={next_q_target} {...bars} />
      </Captioned>
      <Equation
        label="Target"
        parts={[
          { symbol: "y", value: formatPrecise(target), note: "target", isResult: true },
          "=",
          { symbol: "r", value: formatPrecise(reward), note: "reward" },
          "+",
          { symbol: gamma, value: formatPrecise(discount), note: discount === 0 ? "terminal" : "discount" },
          "·",
          {
            symbol: future,
            value: formatPrecise(next_value),
            note: next_action !== null && <ActionLabel names={actions} index={next_action} />,
          },
        ]}
      />
    </PseudocodeLine>
  );
}

export function Loss(props: UpdateProps) {
  const { run, sample } = props;
  const { config } = run;
  const { target, q_values, action, td_error } = sample;
  const lossOfError =
    typeof config.loss === "string" ? { huber: "huber(δ)", mse: "δ²" }[config.loss] : config.loss.name;
  const isCustom = typeof config.loss !== "string";
  const huberPart = Math.abs(td_error ?? 0) <= 1 ? "δ² / 2" : "|δ| − 1/2";
  return (
    <PseudocodeLine
      title="Measure the error"
      code={`δ = y − Q(s, a; θ)\n${weightCode(config)}L = w · ${lossOfError}${isCustom ? "(batch, online, y)" : ""}`}
      why={weightNote(config)}
    >
      <Equation
        label="TD error"
        parts={[
          { symbol: "δ", value: formatPrecise(td_error), note: "TD error", isResult: true },
          "=",
          { symbol: "y", value: formatPrecise(target) },
          "−",
          { symbol: "Q(s, a)", value: formatPrecise(q_values[action]) },
        ]}
      />
      <ImportanceWeight {...props} />
      <WeightedLoss
        sample={sample}
        symbol={lossOfError}
        note={isCustom ? "your own loss" : config.loss === "huber" && huberPart}
      />
    </PseudocodeLine>
  );
}

export function GradientStep({ run: { config }, update, sample }: UpdateProps) {
  const [before, after] = [sample.q_values[sample.action], sample.q_values_after[sample.action]];
  const { target, distribution } = sample;
  const limit = config.max_grad_norm;
  const known = before != null && after != null && target !== null;
  const movedAway = known && (after - before) * (target - before) < 0;
  return (
    <PseudocodeLine
      title="Take a step"
      code={[`g = ${limit === null ? "" : "c · "}∇ mean L`, ...updateRuleOf(config, "θ")].join("\n")}
      why={`${optimizerName(config)} takes one step for the whole batch, which is worked out for one weight at the foot of the page. ${
        distribution
          ? "The loss pulls the whole distribution towards its target, so the mean need not move towards y. The weights are shared, so other transitions, and momentum, move it too."
          : typeof config.loss !== "string"
            ? "Your own loss decides where Q goes, which need not be towards the target."
            : movedAway
              ? "This Q moved away from its target: the weights are shared, and other transitions, or momentum, pulled harder."
              : "It nudges Q towards its target, and does not jump there."
      }`}
    >
      {distribution && <AfterStep sample={sample} step={distribution} />}
      <Captioned title="Q(s, a), before and after">
        {known ? <QChange before={before} after={after} target={target} /> : "It is not finite."}
      </Captioned>
      <Captioned title="The whole batch">
        <DescriptionList
          items={{
            "Mean loss": formatPrecise(update.loss),
            "Gradient norm ‖∇‖": formatPrecise(update.grad_norm),
            ...(limit === null && { Clipping: "none" }),
            "Learning rate α": formatPrecise(update.learning_rate),
          }}
        />
      </Captioned>
      {limit !== null && (
        <Equation
          label="Clipping"
          parts={[
            { symbol: "c", value: formatPrecise(update.clip_factor), note: "clipping", isResult: true },
            "= min(1,",
            { symbol: "limit", value: formatPrecise(limit), note: "max_grad_norm" },
            "/",
            { symbol: "‖∇‖", value: formatPrecise(update.grad_norm), note: "of all weights" },
            ")",
          ]}
        />
      )}
    </PseudocodeLine>
  );
}
