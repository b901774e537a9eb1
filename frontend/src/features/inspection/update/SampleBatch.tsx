import { ArrowRight } from "lucide-react";
import { Features, StatePicture } from "@/features/inspection/State";
import { formatCount, formatFixed, formatValue } from "@/shared/lib/format";
import { maxAbs } from "@/shared/lib/numbers";
import { actionStyle } from "@/shared/lib/theme";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { Badge } from "@/shared/ui/Badge";
import { PseudocodeLine, Captioned, type UpdateProps } from "./PseudocodeLine";
import styles from "./Update.module.css";

const SAMPLING = {
  uniform: "at random from the replay buffer, which breaks the correlation between consecutive steps",
  prioritized: "from the replay buffer, the surprising ones more often",
  none: "straight from the newest steps, as there is no replay buffer",
};

type SampleBatchProps = UpdateProps & { index: number; onPick: (index: number) => void };

export function SampleBatch({ run, update, sample, index, onPick }: SampleBatchProps) {
  const { td_errors: errors } = update;
  const reach = maxAbs(errors) || 1;
  const { n_step: steps, replay } = run.config;
  return (
    <PseudocodeLine
      title="Sample a minibatch"
      code="(s, a, r, s′) ∼ D"
      why={`Update ${formatCount(update.number + 1)} takes ${errors.length} transitions ${SAMPLING[replay.kind]}. Pick one to follow.`}
    >
      <Captioned
        title={`Transition ${index + 1} of ${errors.length}, and the TD error of each${sample.distribution ? ", between the means" : ""}`}
        wide
      >
        <div className={styles.batch}>
          {errors.map((error, each) => (
            <span
              key={each}
              data-picked={each === index}
              title={`δ ${formatFixed(error)}`}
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
      </Captioned>
      <div className={styles.transition} data-stacked={sample.state.frames > 1}>
        <Captioned title="State s">
          <StatePicture run={run} state={sample.state} label="State s" />
          <Features state={sample.state} />
        </Captioned>
        <div className="figures">
          <span>
            a = <ActionLabel names={run.actions} index={sample.action} />
          </span>
          <ArrowRight />
          <span>
            r = <b>{formatValue(sample.reward)}</b>
          </span>
          {sample.discount === 0 && <Badge tone="warning">terminal</Badge>}
        </div>
        <Captioned title={steps > 1 ? `State s′, up to ${steps} steps later` : "Next state s′"}>
          <StatePicture run={run} state={sample.next_state} label="Next state s′" />
          <Features state={sample.next_state} />
        </Captioned>
      </div>
    </PseudocodeLine>
  );
}
