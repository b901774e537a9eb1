import type { ReactNode } from "react";
import { describeInput, Input } from "@/features/inspection/Input";
import { MiniScreen } from "@/features/inspection/MiniScreen";
import { Features } from "@/features/inspection/State";
import type { RunViewProps } from "@/features/playback/subjects";
import { useSampledFrame } from "@/features/playback/useFrames";
import { useExtra } from "@/features/playback/usePlayback";
import type { Layer } from "@/shared/api/types";
import { formatPercent } from "@/shared/lib/format";
import { useUrlState } from "@/shared/lib/useUrlState";
import { useVisible } from "@/shared/lib/visibility";
import { Activations } from "./Activations";
import { LayerDetail } from "./LayerDetail";
import styles from "./Network.module.css";
import { SoftmaxBars } from "./SoftmaxBars";

interface PassStepProps {
  name: string;
  about: string;
  kind: "environment" | "features" | "frames" | "maps" | "units" | "choice";
  children: ReactNode;
}

function PassStep({ name, about, kind, children }: PassStepProps) {
  return (
    <li className={styles.step} data-kind={kind} aria-label={name}>
      <header>
        {/* A normalisation follows its layer, and the full name would not fit. */}
        <h3 className="truncate">{name.replace(/^\w+_norm$/, "norm")}</h3>
        <p className="muted small truncate">{about}</p>
      </header>
      {children}
    </li>
  );
}

/** The forward pass of the state that is on screen, layer by layer. */
export function ForwardPass({ run, playback, layers }: RunViewProps & { layers: Layer[] }) {
  const [ref, visible] = useVisible();
  useExtra(playback, "activations", visible);
  useExtra(playback, "sees", visible);
  const frame = useSampledFrame(playback.frames);
  const { sees, input, activations } = frame?.extras ?? {};
  const activityOf = ({ name }: Layer) => activations?.find((each) => each.name === name);

  const inner = layers.filter(({ kind }) => kind !== "input");
  const [{ layer: name }, update] = useUrlState({ layer: "" });
  const open = inner.find((layer) => layer.name === name) ?? inner[0];
  const pixels = run.config.observation.kind !== "state";
  return (
    <div ref={ref} className="stack">
      <ol className={`card padded ${styles.flow}`} aria-label="Forward pass">
        <PassStep name="Environment" about="as people see it" kind="environment">
          <MiniScreen run={run} playback={playback} />
        </PassStep>
        <PassStep name="State" about="as it is given" kind={pixels ? "frames" : "features"}>
          {input && <Input input={input} brief />}
          {sees && input?.row != null && (
            <>
              <Features state={sees} />
              <p className="muted small">{describeInput(input)}</p>
            </>
          )}
        </PassStep>
        {inner.map((layer) => (
          <PassStep
            key={layer.name}
            name={layer.name}
            about={[layer.shape.join("×"), layer.activation].join(" ")}
            kind={layer.shape.length > 1 ? "maps" : "units"}
          >
            <button
              type="button"
              title={layer.description}
              aria-pressed={layer === open}
              onClick={() => update({ layer: layer.name })}
            >
              <Activations
                label={`Activations of ${layer.name}`}
                activity={activityOf(layer)}
                aspect={layer.shape.length > 1 ? 0.48 : 0.25}
              />
            </button>
            {layer.activation === "relu" && (
              <p className="muted small figures">{formatPercent(activityOf(layer)?.active)} on</p>
            )}
          </PassStep>
        ))}
        <PassStep name="Preference" about="softmax(Q / τ)" kind="choice">
          {frame && <SoftmaxBars actions={run.actions} qValues={frame.q_values} illegal={frame.illegal} />}
        </PassStep>
      </ol>
      {open && <LayerDetail layer={open} activity={activityOf(open)} />}
    </div>
  );
}
