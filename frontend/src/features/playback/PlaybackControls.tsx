import { Pause, Play, RotateCcw, SkipBack, StepForward } from "lucide-react";
import { useStore } from "@nanostores/react";
import { computed } from "nanostores";
import { useMemo } from "react";
import { useCanControl } from "@/shared/api/system";
import { IconButton } from "@/shared/ui/Button";
import styles from "./Stage.module.css";
import type { Playback } from "./usePlayback";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

/** Hold, step and speed. In the Train view they act on the trainer itself. */
export function PlaybackControls({ playback }: { playback: Playback }) {
  const { source, frames, speed, speedAfterHold, request } = playback;
  const { view } = source;
  const canControl = useCanControl();
  const held = speed === 0;
  const isDone = useStore(useMemo(() => computed(frames, (frame) => frame?.done), [frames]));
  const hasEnded = view === "episode" && isDone;
  const normal = view === "train" ? Infinity : 1;
  const isOwnRollout = view === "episode" || source.seed !== undefined;
  if (!canControl && !isOwnRollout) return null;

  const choose = (multiple: number) =>
    request({ type: "pace", speed: multiple === normal ? null : multiple });
  function resume() {
    if (hasEnded) request({ type: "seek", move: 0 });
    request({ type: "pace", speed: speedAfterHold });
  }
  return (
    <div className={styles.transport}>
      {hasEnded && <IconButton icon={RotateCcw} label="Play again" onClick={resume} />}
      {isOwnRollout && !hasEnded && (
        <IconButton
          icon={SkipBack}
          label="From the start"
          onClick={() => request({ type: "seek", move: 0 })}
        />
      )}
      <IconButton
        icon={held ? Play : Pause}
        label={held ? "Continue" : "Hold"}
        onClick={held ? resume : () => request({ type: "pace", speed: 0 })}
      />
      <IconButton icon={StepForward} label="One step" onClick={() => request({ type: "step" })} />
      <select
        aria-label="Speed"
        value={speedAfterHold ?? normal}
        onChange={(event) => choose(Number(event.target.value))}
      >
        {SPEEDS.filter((multiple) => canControl || multiple <= 1).map((multiple) => (
          <option key={multiple} value={multiple}>
            {multiple}×
          </option>
        ))}
        {view === "train" && <option value={Infinity}>Full</option>}
      </select>
    </div>
  );
}
