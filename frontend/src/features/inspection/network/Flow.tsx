import type { ReactNode } from "react";
import { describeInput, Input } from "@/features/inspection/Input";
import { SmallGame } from "@/features/inspection/SmallGame";
import { Features } from "@/features/inspection/State";
import type { TabProps } from "@/features/playback/tabs";
import { useSampledFrame } from "@/features/playback/useFrames";
import { useExtra } from "@/features/playback/usePlayback";
import type { Layer } from "@/shared/api/types";
import { formatPercent } from "@/shared/lib/format";
import { useUrlState } from "@/shared/lib/useUrlState";
import { useSeen } from "@/shared/lib/visibility";
import { Activity } from "./Activity";
import { CloseUp } from "./CloseUp";
import styles from "./Network.module.css";
import { Preferences } from "./Preferences";

interface StationProps {
  name: string;
  about: string;
  kind: "game" | "features" | "frames" | "maps" | "units" | "choice";
  children: ReactNode;
}

function Station({ name, about, kind, children }: StationProps) {
  return (
    <li className={styles.station} data-kind={kind} aria-label={name}>
      <header>
        <h3>{name}</h3>
        <p className="muted small truncate">{about}</p>
      </header>
      {children}
    </li>
  );
}

/** The move that is being played, on its way through the network. */
export function Flow({ run, playback, layers }: TabProps & { layers: Layer[] }) {
  const [ref, seen] = useSeen();
  useExtra(playback, "activations", seen);
  useExtra(playback, "sees", seen);
  const frame = useSampledFrame(playback.frames);
  const { sees, input, activations } = frame?.extras ?? {};
  const activityOf = ({ name }: Layer) => activations?.find((each) => each.name === name);

  const inner = layers.filter(({ kind }) => kind !== "input");
  const [{ layer: name }, update] = useUrlState({ layer: "" });
  const open = inner.find((layer) => layer.name === name) ?? inner[0];
  const pixels = run.config.observation.kind === "pixels";
  return (
    <div ref={ref} className="stack">
      <ol className={`card padded ${styles.flow}`} aria-label="From the game to the choice">
        <Station name="Game" about="as people see it" kind="game">
          <SmallGame run={run} playback={playback} />
        </Station>
        <Station name="State" about="as it is given" kind={pixels ? "frames" : "features"}>
          {input && <Input input={input} brief />}
          {sees && input?.row != null && (
            <>
              <Features state={sees} />
              <p className="muted small">{describeInput(input)}</p>
            </>
          )}
        </Station>
        {inner.map((layer) => (
          <Station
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
              <Activity
                label={`Activations of ${layer.name}`}
                activity={activityOf(layer)}
                aspect={layer.shape.length > 1 ? 0.48 : 0.25}
              />
            </button>
            {layer.activation === "relu" && (
              <p className="muted small figures">{formatPercent(activityOf(layer)?.active)} on</p>
            )}
          </Station>
        ))}
        <Station name="Preference" about="softmax(Q / τ)" kind="choice">
          {frame && <Preferences actions={run.actions} qValues={frame.q_values} />}
        </Station>
      </ol>
      {open && <CloseUp layer={open} activity={activityOf(open)} />}
    </div>
  );
}
