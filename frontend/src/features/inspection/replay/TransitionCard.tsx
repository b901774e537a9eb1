import { ArrowRight } from "lucide-react";
import { StatePicture } from "@/features/inspection/State";
import type { Run, Transition } from "@/shared/api/types";
import { formatCount, formatFixed, formatValue } from "@/shared/lib/format";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { Badge } from "@/shared/ui/Badge";
import styles from "./Replay.module.css";

export function TransitionCard({ run, transition }: { run: Run; transition: Transition }) {
  const { state, action, reward, next_state, discount, q_values, target, td_error, age, priority } =
    transition;
  const better = (td_error ?? 0) > 0;
  return (
    <li className={`figures ${styles.surprise}`}>
      <div className={styles.pair}>
        <StatePicture run={run} state={state} label="State" newest />
        <ArrowRight />
        <StatePicture run={run} state={next_state} label="Next state" newest />
      </div>
      <div className="row spread">
        <span>
          <b>δ {formatFixed(td_error)}</b>{" "}
          <span className="muted small">{better ? "better" : "worse"} than expected</span>
        </span>
        {discount === 0 && <Badge>ended</Badge>}
      </div>
      <p className="small">
        <ActionLabel names={run.actions} index={action} /> earned {formatValue(reward)}. Q was{" "}
        {formatFixed(q_values[action])}, and its target {formatFixed(target)}.
      </p>
      <p className="muted small">
        age {formatCount(age)}
        {priority !== null && ` · priority ${formatValue(priority)}`}
      </p>
    </li>
  );
}
