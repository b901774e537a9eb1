import { PlaybackControls } from "@/features/playback/PlaybackControls";
import { Screen } from "@/features/playback/Screen";
import type { RunViewProps } from "@/features/playback/subjects";
import styles from "./inspection.module.css";

/** A small copy of the stage's screen, for tabs from which the stage is scrolled out of view. */
export function MiniScreen({ run, playback }: RunViewProps) {
  return (
    <div className={styles.miniScreen}>
      <Screen run={run} playback={playback} />
      <PlaybackControls playback={playback} />
    </div>
  );
}
