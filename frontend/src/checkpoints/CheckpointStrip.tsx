import { useQuery } from "@tanstack/react-query";
import { Star } from "lucide-react";
import { checkpointsQuery } from "@/api/checkpoints";
import type { Checkpoint, Run } from "@/api/types";
import { formatCount, formatValue } from "@/lib/format";
import { isActive } from "@/run/status";
import type { Source } from "@/watch/usePlayback";
import styles from "./CheckpointStrip.module.css";

function describe({ step, score, best }: Checkpoint): string {
  const scored = score === null ? "" : `, score ${formatValue(score)}`;
  return `Play step ${formatCount(step)}${scored}${best ? ", the best" : ""}`;
}

interface CheckpointStripProps {
  run: Run;
  source: Source;
  /** With no checkpoint: go back to the newest weights. */
  onPick: (checkpointId?: number) => void;
}

export function CheckpointStrip({ run, source, onPick }: CheckpointStripProps) {
  const { data: checkpoints = [] } = useQuery(checkpointsQuery(run.id));
  const span = isActive(run) ? run.config.total_steps : Math.max(1, run.step);
  const playing = source.checkpoint ?? (isActive(run) ? null : run.best_checkpoint_id);
  const along = (step: number) => `${Math.min(100, (100 * step) / span)}%`;
  return (
    <div className={styles.strip} role="group" aria-label="Play a checkpoint">
      <h2>Checkpoints</h2>
      <div className={styles.rail}>
        <div className={styles.track}>
          <span className={styles.trained} style={{ width: along(run.step) }} />
          {checkpoints.map((checkpoint) => (
            <button
              key={checkpoint.id}
              type="button"
              style={{ left: along(checkpoint.step) }}
              title={describe(checkpoint)}
              aria-label={describe(checkpoint)}
              aria-pressed={checkpoint.id === playing}
              data-best={checkpoint.best}
              onClick={() => onPick(checkpoint.id)}
            >
              {checkpoint.best ? <Star /> : <i />}
              {checkpoint.score !== null && <span className="figures">{formatValue(checkpoint.score)}</span>}
            </button>
          ))}
        </div>
      </div>
      {isActive(run) && (
        <button
          type="button"
          className={styles.live}
          aria-pressed={playing === null}
          onClick={() => onPick()}
        >
          <i /> Live
        </button>
      )}
    </div>
  );
}
