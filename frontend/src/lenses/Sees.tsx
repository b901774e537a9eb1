import { AgentState } from "@/inspect/State";
import type { TabProps } from "@/run/tabs";
import { READABLE_MS, useSampledFrame } from "@/watch/useFrames";
import { useExtra } from "@/watch/usePlayback";
import styles from "./lenses.module.css";

/** The state that the network is given, in place of the picture that people get. */
export function Sees({ run, playback, seen }: TabProps & { seen: boolean }) {
  useExtra(playback, "sees", seen);
  const state = useSampledFrame(playback.frames, READABLE_MS)?.extras?.sees;
  const given = state?.features
    ? "only these numbers"
    : state && state.frames > 1
      ? `${state.frames} frames, oldest first`
      : "this";
  return (
    <section className={styles.sees} aria-label="What the agent sees">
      <p className="muted small">{state ? `The agent sees ${given}` : "Waiting for a frame…"}</p>
      {state && <AgentState run={run} state={state} />}
    </section>
  );
}
