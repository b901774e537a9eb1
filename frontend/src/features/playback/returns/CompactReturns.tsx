import type { Frames } from "@/features/playback/useFrames";
import type { Run } from "@/shared/api/types";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { Ridges } from "./Ridges";
import styles from "./Ridges.module.css";

const MOST_NAMED = 4;

/** For a small card: all actions' distributions in one lane. With a scalar head, nothing. */
export function CompactReturns({ run: { actions, config }, frames }: { run: Run; frames: Frames }) {
  if (config.head.kind === "scalar") return null;
  return (
    <>
      <Ridges head={config.head.kind} frames={frames}>
        <span data-lane className={styles.compact} />
      </Ridges>
      <p className={`muted small ${styles.key}`}>
        <span>Likely returns, and their mean</span>
        {actions.length <= MOST_NAMED &&
          actions.map((_, index) => <ActionLabel key={index} names={actions} index={index} />)}
      </p>
    </>
  );
}
