import { ActionBars } from "@/features/inspection/ActionBars";
import { Equation } from "@/shared/drawing/Equation";
import { formatPrecise } from "@/shared/lib/format";
import { Action } from "@/shared/ui/Action";
import { Facts } from "@/shared/ui/Facts";
import { Approach } from "./Approach";
import { Line, Part, type Numbers } from "./Line";
import { nameOf, ruleOf } from "./optimizers";

export function Predict({ run: { actions }, sample: { q_values, action } }: Numbers) {
  return (
    <Line
      title="Predict"
      code="Q(s, a; θ)"
      why="The online network values every action. Only the one that was taken can be checked against what followed."
    >
      <Part title="Q(s, ·) by the online network">
        <ActionBars
          label="Q(s, ·)"
          names={actions}
          values={q_values}
          marked={action}
          format={formatPrecise}
        />
      </Part>
      <Equation
        label="Prediction"
        parts={[
          {
            symbol: "Q(s, a)",
            value: formatPrecise(q_values[action]),
            note: <Action names={actions} index={action} />,
            isResult: true,
          },
        ]}
      />
    </Line>
  );
}

export function Target({ run: { actions, config }, sample }: Numbers) {
  const { reward, discount, next_q_online, next_q_target, next_action, next_value, target } = sample;
  const frozen = config.target.kind !== "none";
  const [theta, scorer] = frozen ? ["θ⁻", "target network"] : ["θ", "online network itself"];
  const gamma = config.n_step > 1 ? "γⁿ" : "γ";
  const future = next_q_online ? `Q(s′, a*; ${theta})` : `max Q(s′, ·; ${theta})`;
  const bars = { names: actions, marked: next_action, format: formatPrecise };
  return (
    <Line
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
          {config.n_step > 1 && ` r is the discounted sum of up to n\u00a0=\u00a0${config.n_step} rewards.`}
          {discount === 0 && " This transition is terminal, so nothing follows the reward."}
        </>
      }
    >
      {next_q_online && (
        <Part title="The online network chooses a*">
          <ActionBars label="Q(s′, ·) by the online network" values={next_q_online} {...bars} />
        </Part>
      )}
      <Part title={next_q_online ? "The target network scores it" : `Q(s′, ·) by the ${scorer}`}>
        <ActionBars label="Q(s′, ·) that scores" values={next_q_target} {...bars} />
      </Part>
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
            note: <Action names={actions} index={next_action} />,
          },
        ]}
      />
    </Line>
  );
}

export function Measure({ run: { config }, update, sample }: Numbers) {
  const { target, q_values, action, td_error, weight, loss } = sample;
  const lossOfError = config.loss === "huber" ? "huber(δ)" : "δ²";
  const weighted = config.replay.kind === "prioritized";
  const huberPart = Math.abs(td_error ?? 0) <= 1 ? "δ² / 2" : "|δ| − 1/2";
  return (
    <Line
      title="Measure the error"
      code={`δ = y − Q(s, a; θ)\n${weighted ? "w = (least p / p)^β\n" : ""}L = w · ${lossOfError}`}
      why={
        weighted
          ? "A transition that is drawn more often than its share gets a smaller importance weight w, so that it is not learnt too well. Its priority p sets its chance of a draw, and the batch's least likely transition has w = 1."
          : "Every transition has the same chance to be drawn, so its importance weight w is simply 1."
      }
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
      {weighted && (
        <Equation
          label="Importance weight"
          parts={[
            { symbol: "w", value: formatPrecise(weight), note: "importance", isResult: true },
            "= (",
            { symbol: "least p", value: formatPrecise(update.least_priority), note: "in the batch" },
            "/",
            { symbol: "p", value: formatPrecise(sample.priority), note: "priority" },
            ") ^",
            { symbol: "β", value: formatPrecise(update.beta), note: "correction" },
          ]}
        />
      )}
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
          { symbol: lossOfError, value: formatPrecise(loss), note: config.loss === "huber" && huberPart },
        ]}
      />
    </Line>
  );
}

export function Descend({ run: { config }, update, sample }: Numbers) {
  const [before, after] = [sample.q_values[sample.action], sample.q_values_after[sample.action]];
  const { target } = sample;
  const limit = config.max_grad_norm;
  const known = before != null && after != null && target !== null;
  const strayed = known && (after - before) * (target - before) < 0;
  return (
    <Line
      title="Take a step"
      code={[`g = ${limit === null ? "" : "c · "}∇ mean L`, ...ruleOf(config, "θ")].join("\n")}
      why={`${nameOf(config)} takes one step for the whole batch, which is worked out for one weight at the foot of the page. ${
        strayed
          ? "This Q moved away from its target: the weights are shared, and other transitions, or momentum, pulled harder."
          : "It nudges Q towards its target, and does not jump there."
      }`}
    >
      <Part title="Q(s, a), before and after">
        {known ? <Approach before={before} after={after} target={target} /> : "It is not finite."}
      </Part>
      <Part title="The whole batch">
        <Facts
          facts={{
            "Mean loss": formatPrecise(update.loss),
            "Gradient norm ‖∇‖": formatPrecise(update.grad_norm),
            ...(limit === null && { Clipping: "none" }),
            "Learning rate α": formatPrecise(update.learning_rate),
          }}
        />
      </Part>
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
    </Line>
  );
}
