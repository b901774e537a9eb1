import { Pause, Play, StepForward } from "lucide-react";
import { useState } from "react";
import { IconButton } from "@/ui/Button";
import styles from "./Stage.module.css";
import type { Playback, Source } from "./usePlayback";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];

/** Hold, step and speed. In the Train view they act on the trainer itself. */
export function Transport({ view, playback }: { view: Source["view"]; playback: Playback }) {
  const { speed, request } = playback;
  const [speedAfterHold, setSpeedAfterHold] = useState<number | null>(null);
  const held = speed === 0;
  const normal = view === "play" ? 1 : Infinity;

  function choose(multiple: number) {
    const chosen = multiple === normal ? null : multiple;
    setSpeedAfterHold(chosen);
    request({ type: "pace", speed: chosen });
  }

  return (
    <div className={styles.transport}>
      <IconButton
        icon={held ? Play : Pause}
        label={held ? "Carry on" : "Hold still"}
        onClick={() => request({ type: "pace", speed: held ? speedAfterHold : 0 })}
      />
      <IconButton icon={StepForward} label="One move" onClick={() => request({ type: "step" })} />
      <select
        aria-label="Speed"
        value={(held ? speedAfterHold : speed) ?? normal}
        onChange={(event) => choose(Number(event.target.value))}
      >
        {SPEEDS.map((multiple) => (
          <option key={multiple} value={multiple}>
            {multiple}×
          </option>
        ))}
        {view === "train" && <option value={Infinity}>Full</option>}
      </select>
    </div>
  );
}
