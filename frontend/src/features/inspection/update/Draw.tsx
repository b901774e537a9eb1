import { ArrowRight } from "lucide-react";
import { Features, StatePicture } from "@/features/inspection/State";
import { formatCount, formatSteady, formatValue } from "@/shared/lib/format";
import { reachOf } from "@/shared/lib/numbers";
import { actionStyle } from "@/shared/lib/theme";
import { Action } from "@/shared/ui/Action";
import { Badge } from "@/shared/ui/Badge";
import { Line, Part, type Numbers } from "./Line";
import styles from "./Update.module.css";

const DRAWN = {
  uniform: "at random from the replay, which breaks up the likeness of neighbouring moves",
  prioritized: "from the replay, the surprising ones more often",
  none: "straight from the newest moves, as there is no replay",
};

type DrawProps = Numbers & { index: number; onPick: (index: number) => void };

export function Draw({ run, update, sample, index, onPick }: DrawProps) {
  const { td_errors: errors } = update;
  const reach = reachOf(errors) || 1;
  const { n_step: steps, replay } = run.config;
  return (
    <Line
      title="Sample a minibatch"
      code="(s, a, r, s′) ∼ D"
      why={`Update ${formatCount(update.number + 1)} takes ${errors.length} transitions ${DRAWN[replay.kind]}. Pick one to follow.`}
    >
      <Part title={`Transition ${index + 1} of ${errors.length}, and the TD error of each`} wide>
        <div className={styles.batch}>
          {errors.map((error, each) => (
            <span
              key={each}
              data-picked={each === index}
              title={`δ ${formatSteady(error)}`}
              onClick={() => onPick(each)}
            >
              <i data-negative={(error ?? 0) < 0} style={{ scale: `1 ${(error ?? 0) / reach}` }} />
            </span>
          ))}
          <input
            type="range"
            aria-label="Transition"
            min={1}
            max={errors.length}
            value={index + 1}
            onChange={({ target }) => onPick(target.valueAsNumber - 1)}
          />
        </div>
        <div className={styles.thumbnails}>
          {update.samples.map((each) => (
            <button
              key={each.index}
              type="button"
              aria-pressed={each.index === index}
              style={actionStyle(each.action)}
              onClick={() => onPick(each.index)}
            >
              <StatePicture run={run} state={each.state} label={`Transition ${each.index + 1}`} newest />
            </button>
          ))}
        </div>
      </Part>
      <div className={styles.transition} data-stacked={sample.state.frames > 1}>
        <Part title="State s">
          <StatePicture run={run} state={sample.state} label="State s" />
          <Features state={sample.state} />
        </Part>
        <div className="figures">
          <span>
            a = <Action names={run.actions} index={sample.action} />
          </span>
          <ArrowRight />
          <span>
            r = <b>{formatValue(sample.reward)}</b>
          </span>
          {sample.discount === 0 && <Badge tone="warning">terminal</Badge>}
        </div>
        <Part title={steps > 1 ? `State s′, up to ${steps} moves later` : "Next state s′"}>
          <StatePicture run={run} state={sample.next_state} label="Next state s′" />
          <Features state={sample.next_state} />
        </Part>
      </div>
    </Line>
  );
}
