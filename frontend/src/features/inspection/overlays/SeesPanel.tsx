import { describeInput, Input } from "@/features/inspection/Input";
import { Features, StatePicture } from "@/features/inspection/State";
import type { RunViewProps } from "@/features/playback/subjects";
import { READABLE_MS, useSampledFrame } from "@/features/playback/useFrames";
import { useExtra } from "@/features/playback/usePlayback";
import { Sentence } from "@/shared/ui/Sentence";
import styles from "./overlays.module.css";

/** The network's input, and how it was computed from the observations. */
export function SeesPanel({ run, playback, visible }: RunViewProps & { visible: boolean }) {
  useExtra(playback, "sees", visible);
  const { sees: state, input } = useSampledFrame(playback.frames, READABLE_MS)?.extras ?? {};
  return (
    <section className={styles.sees} aria-label="What the agent sees">
      {input && (
        <p>
          <Sentence text={input.sees} />
        </p>
      )}
      <p className="muted small">{input ? describeInput(input) : "Waiting for a frame…"}</p>
      {state && input?.planes && (
        <div className={styles.pixels}>
          <span className="muted small">Observed</span>
          <span className="muted small">Given: orange is above 0, blue below</span>
          <StatePicture run={run} state={state} label="Its state" />
          <Input input={input} />
        </div>
      )}
      {input?.values && <Input input={input} />}
      {state && input?.row != null && <Features state={state} />}
    </section>
  );
}
