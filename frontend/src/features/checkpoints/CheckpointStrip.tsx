import { useQuery } from "@tanstack/react-query";
import { Star } from "lucide-react";
import type { KeyboardEvent, PointerEvent, ReactNode } from "react";
import { useParentSize } from "@visx/responsive";
import { checkpointsQuery, newestOf } from "@/shared/api/checkpoints";
import { isActive } from "@/shared/api/runStatus";
import type { Checkpoint, Run } from "@/shared/api/types";
import { formatCount, formatValue } from "@/shared/lib/format";
import { remInPixels } from "@/shared/lib/theme";
import { PanelTitle } from "@/shared/ui/PanelTitle";
import styles from "./CheckpointStrip.module.css";
import { labelsThatFit } from "./scoreLabels";

function describe({ step, score, best, rewound }: Checkpoint): string {
  const scored = score === null ? "" : `, score ${formatValue(score)}`;
  return `Play step ${formatCount(step)}${scored}${best ? ", the best" : ""}${rewound ? ", from before a rewind" : ""}`;
}

interface CheckpointStripProps {
  run: Run;
  picked?: number;
  onPick: (checkpointId: number) => void;
  onLive: () => void;
  /** Its space is reserved even when it is empty, so that the dots do not move under a drag. */
  children: ReactNode;
}

export function CheckpointStrip({ run, picked, onPick, onLive, children }: CheckpointStripProps) {
  const { data: checkpoints = [] } = useQuery(checkpointsQuery(run.id));
  const span = isActive(run) ? run.config.total_steps : Math.max(1, run.step, checkpoints.at(-1)?.step ?? 0);
  const playing = picked ?? (isActive(run) ? null : run.best_checkpoint_id);
  const share = (step: number) => Math.min(1, step / span);
  const along = (step: number) => `${100 * share(step)}%`;
  const tabStop = checkpoints.find(({ id }) => id === playing) ?? newestOf(checkpoints) ?? checkpoints[0];

  const { parentRef: trackRef, width: trackPixels } = useParentSize({ debounceTime: 0 });
  const trackWidth = trackPixels / remInPixels();
  const rank = ({ id, best }: Checkpoint) => (id === playing ? 0 : best ? 1 : 2);
  const labelled = labelsThatFit(
    checkpoints
      .filter(({ score }) => score !== null)
      .toSorted((one, other) => rank(one) - rank(other) || other.step - one.step)
      .map(({ id, score, step }) => ({ id, text: formatValue(score), centre: share(step) * trackWidth })),
  );

  function drag({ currentTarget: track, pointerId, clientX }: PointerEvent<HTMLElement>) {
    if (!track.hasPointerCapture(pointerId)) return;
    const { left, width } = track.getBoundingClientRect();
    const distance = ({ step }: Checkpoint) => Math.abs(step / span - (clientX - left) / width);
    const [nearest] = checkpoints.toSorted((one, other) => distance(one) - distance(other));
    if (nearest && nearest.id !== picked) onPick(nearest.id);
  }

  function walk(event: KeyboardEvent<HTMLElement>) {
    const dots = [...event.currentTarget.querySelectorAll("button")];
    const at = dots.indexOf(event.target as HTMLButtonElement);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: dots.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    dots[to]?.focus();
    dots[to]?.click();
  }

  return (
    <div className={styles.strip} role="group" aria-label="Play a checkpoint">
      <PanelTitle
        title="Checkpoints"
        help="Drag along them, or use the arrow keys, to see each agent play from the same start. The tabs below follow."
      />
      <div className={styles.rail}>
        <div
          ref={trackRef}
          className={styles.track}
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            if (event.pointerType === "mouse") drag(event);
          }}
          onPointerMove={drag}
          onPointerUp={drag}
          onKeyDown={walk}
        >
          <span className={styles.trained} style={{ width: along(run.step) }} />
          {checkpoints.map((checkpoint) => (
            <button
              key={checkpoint.id}
              type="button"
              tabIndex={checkpoint === tabStop ? 0 : -1}
              style={{ left: along(checkpoint.step) }}
              title={describe(checkpoint)}
              aria-label={describe(checkpoint)}
              aria-pressed={checkpoint.id === playing}
              data-best={checkpoint.best}
              onClick={() => onPick(checkpoint.id)}
            >
              {checkpoint.best ? <Star /> : <i />}
              {labelled.has(checkpoint.id) && (
                <span className="figures">{formatValue(checkpoint.score)}</span>
              )}
            </button>
          ))}
        </div>
      </div>
      <div className={styles.extra}>{children}</div>
      {isActive(run) && (
        <button type="button" className={styles.live} aria-pressed={playing === null} onClick={onLive}>
          <i /> Live
        </button>
      )}
    </div>
  );
}
