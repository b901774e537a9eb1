import { Screen } from "@/features/playback/Screen";
import type { TabProps } from "@/features/playback/tabs";
import { Transport } from "@/features/playback/Transport";
import styles from "./inspection.module.css";

/** The stage's game once more, for a tab that follows it from further down the page. */
export function SmallGame({ run, playback }: TabProps) {
  return (
    <div className={styles.smallGame}>
      <Screen run={run} playback={playback} />
      <Transport playback={playback} />
    </div>
  );
}
