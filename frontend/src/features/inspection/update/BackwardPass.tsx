import { sumBy } from "lodash-es";
import { ChevronLeft } from "lucide-react";
import { describeInput, Input } from "@/features/inspection/Input";
import type { Backprop, LayerPass, Run } from "@/shared/api/types";
import { SignedBar } from "@/shared/drawing/SignedBar";
import { formatCount, formatPrecise, formatValue } from "@/shared/lib/format";
import { maxAbs } from "@/shared/lib/numbers";
import { shortlist } from "@/shared/lib/shortlist";
import { useUrlState } from "@/shared/lib/useUrlState";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { OutputSensitivity } from "./distribution/OutputSensitivity";
import { FlatLayer } from "./FlatLayer";
import { ImageLayer } from "./ImageLayer";
import { OptimizerStep } from "./OptimizerStep";
import { PseudocodeLine, Captioned } from "./PseudocodeLine";
import styles from "./Update.module.css";

function OutputGradient({ run, pass }: { run: Run; pass: Backprop }) {
  const columns = [pass.sensitivity, pass.classifier_sensitivity];
  const listed = shortlist(
    run.actions.map((_, action) => sumBy(columns, (values) => Math.abs(values[action] ?? 0))),
  );
  const { loss } = run.config;
  const isCustom = typeof loss !== "string";
  const slope = isCustom
    ? `w · ∂${loss.name}/∂Q(s, ·)`
    : `−w · ${loss === "huber" ? "clip(δ, −1, 1)" : "2δ"}`;
  const ofDqn = isCustom
    ? "Autograd gives the slope of your loss, which may push any action. What flows through other states is in the batch's gradient, and is not drawn here."
    : "The Q head is linear, and only the action taken has a target, itself a guess. The others get exactly 0.";
  return (
    <PseudocodeLine
      title="Start at the Q-values"
      code={`∂L/∂Q(s, ${isCustom ? "·" : "a"}) = ${slope}`}
      why={`A softmax classifier with this action as its label would start from a − t: its outputs are probabilities that share one total, so every one is pushed. ${ofDqn}`}
    >
      <table className={`figures ${styles.contrast}`} aria-label="Sensitivity at the output">
        {listed.length < run.actions.length && (
          <caption className="muted small">
            The {listed.length} of {formatCount(run.actions.length)} actions that are pushed hardest
          </caption>
        )}
        <thead>
          <tr>
            <th>Action</th>
            <th colSpan={2}>DQN: ∂L/∂Q</th>
            <th colSpan={2}>Classifier: a − t</th>
          </tr>
        </thead>
        <tbody>
          {listed.map((action) => (
            <tr key={action}>
              <th>
                <ActionLabel names={run.actions} index={action} />
              </th>
              {columns.flatMap((values, column) => [
                <td key={column}>{formatPrecise(values[action])}</td>,
                <td key={`bar ${column}`}>
                  <SignedBar value={values[action] ?? null} reach={maxAbs(values)} />
                </td>,
              ])}
            </tr>
          ))}
        </tbody>
      </table>
    </PseudocodeLine>
  );
}

interface LayerChainProps {
  layers: LayerPass[];
  open: LayerPass;
  isNoisy: boolean;
  onOpen: (name: string) => void;
}

function LayerChain({ layers, open, isNoisy, onOpen }: LayerChainProps) {
  const reach = maxAbs(layers.map(({ sensitivity_norm }) => sensitivity_norm)) || 1;
  return (
    <PseudocodeLine
      title="Go back, layer by layer"
      code="∂L/∂aᵐ = (Wᵐ⁺¹)ᵀ · sᵐ⁺¹"
      why={`The error flows from right to left, and each bar is the size of a layer's sensitivity s. ${isNoisy ? "It goes back through the same noise as came forward, so a dense layer's W is here W + σ ⊙ ε. " : ""}Pick a layer to open it up.`}
    >
      <div className={styles.chain} role="group" aria-label="Layers">
        {layers.map((layer, index) => (
          <div key={layer.name}>
            {index > 0 && <ChevronLeft />}
            <button type="button" aria-pressed={layer === open} onClick={() => onOpen(layer.name)}>
              <b>{layer.name}</b>
              <span className="muted small">{layer.shape.join("×")}</span>
              <i style={{ width: `${(100 * (layer.sensitivity_norm ?? 0)) / reach}%` }} />
              <span className="small figures">‖s‖ {formatValue(layer.sensitivity_norm)}</span>
            </button>
          </div>
        ))}
      </div>
    </PseudocodeLine>
  );
}

export function BackwardPass({ run, pass }: { run: Run; pass: Backprop }) {
  const { layers } = pass;
  const [{ layer: name }, update] = useUrlState({ layer: "" });
  const open =
    layers.find((layer) => layer.name === name) ??
    layers.findLast(({ activation }) => activation) ??
    layers[0];
  return (
    <ol className={`card ${styles.lines}`} aria-label="Backpropagation">
      {pass.sample.distribution ? (
        <OutputSensitivity run={run} pass={pass} />
      ) : (
        <OutputGradient run={run} pass={pass} />
      )}
      {open && (
        <LayerChain
          layers={layers}
          open={open}
          isNoisy={run.config.exploration.kind === "noisy"}
          onOpen={(layer) => update({ layer })}
        />
      )}
      {open === layers[0] && (
        <PseudocodeLine title="The input" code="a⁰ = the state, as numbers" why={describeInput(pass.input)}>
          <Captioned title={`What ${open?.name} was given for state s`} wide>
            {pass.input.row === null ? (
              <Input input={pass.input} />
            ) : (
              `A 1 at input ${pass.input.row}, and 0 at every other.`
            )}
          </Captioned>
        </PseudocodeLine>
      )}
      {open?.flat && <FlatLayer run={run} layer={open} flat={open.flat} rate={pass.learning_rate} />}
      {open?.image && <ImageLayer layer={open} image={open.image} />}
      {open?.step && <OptimizerStep run={run} pass={pass} name={open.name} step={open.step} />}
    </ol>
  );
}
