import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useCallback, useEffect, useRef } from "react";
import { Link } from "wouter";
import { CompactReturns } from "@/features/playback/returns/CompactReturns";
import { Screen } from "@/features/playback/Screen";
import { READABLE_MS, useFrames } from "@/features/playback/useFrames";
import { usePlayback } from "@/features/playback/usePlayback";
import { checkpointsQuery } from "@/shared/api/checkpoints";
import { runKey, runQuery } from "@/shared/api/runs";
import { waitingText } from "@/shared/api/runStatus";
import type { Member, Run } from "@/shared/api/types";
import { formatCompact, formatValue } from "@/shared/lib/format";
import type { Frame } from "@/shared/stream/frame";
import styles from "./Compare.module.css";
import { VariantLabel } from "./VariantLabel";
import { endingOf, type Variant } from "./variants";

/** `ready` once a rollout's first frame has come. */
export type RolloutState = "ready" | "done";

interface RolloutProps {
  /** The environment's seed. */
  start: number;
  /** Which checkpoint plays, as a fraction of training. */
  share: number;
  playing: boolean;
  onProgress: (runId: number, progress: RolloutState) => void;
}

function Rollout({ run, start, share, playing, onProgress }: RolloutProps & { run: Run }) {
  const { data: checkpoints } = useQuery(checkpointsQuery(run.id));
  // A finished run would play its best checkpoint, but it is the last one that was scored.
  const isLive = share === 1 && run.status === "running";
  const saved =
    checkpoints?.findLast(({ step }) => step <= share * run.config.total_steps) ?? checkpoints?.[0];
  const source = { view: "play" as const, seed: start, checkpoint: isLive ? undefined : saved?.id, fps: 20 };
  const playback = usePlayback(run.id, source, true);
  const { frames, request, error } = playback;

  useEffect(() => request({ type: "pace", speed: playing ? 1 : 0 }), [request, playing]);
  useEffect(() => {
    if (error) return onProgress(run.id, "done");
    let reached: RolloutState | undefined;
    return frames.listen(() => {
      const state = reached === "done" || frames.get()!.done ? "done" : "ready";
      if (state !== reached) onProgress(run.id, (reached = state));
    });
  }, [frames, error, onProgress, run.id]);

  const readout = useRef<HTMLSpanElement>(null);
  const makeWriter = useCallback(() => {
    const element = readout.current!;
    return ({ score, step, done }: Frame) => {
      element.textContent = `${done ? "ended with " : ""}score ${formatValue(score)} · after ${formatCompact(step)} steps`;
    };
  }, []);
  useFrames(frames, makeWriter, READABLE_MS);

  return (
    <>
      <Screen run={run} playback={playback} />
      <div className={styles.readings}>
        <span ref={readout} className="muted small figures" />
        <CompactReturns run={run} frames={frames} />
      </div>
    </>
  );
}

interface RolloutCardProps extends RolloutProps {
  variant: Variant;
  member: Member;
  visible: boolean;
}

export function RolloutCard({ variant, member, visible, ...rollout }: RolloutCardProps) {
  const client = useQueryClient();
  const { run_id, status } = member;
  const { data: run } = useQuery(runQuery(run_id));
  const { share } = rollout;
  useEffect(
    () => void client.invalidateQueries({ queryKey: runKey(run_id) }),
    [client, run_id, status, share],
  );
  return (
    <li className="card">
      <Link href={`/runs/${run_id}`}>
        <VariantLabel of={variant} />
        <span className="muted small">seed {member.seed}</span>
      </Link>
      {run && visible && member.step > 0 ? (
        <Rollout run={run} {...rollout} />
      ) : (
        <p className="muted">
          {member.step === 0 &&
            (run?.waiting_for ? waitingText(run) : `Seed ${member.seed}: ${endingOf(member)}`)}
        </p>
      )}
    </li>
  );
}
