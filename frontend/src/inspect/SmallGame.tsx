import type { TabProps } from "@/run/tabs";
import { Screen } from "@/watch/Screen";
import { Transport } from "@/watch/Transport";
import styles from "./inspect.module.css";

/** The stage's game once more, for a tab that follows it from further down the page. */
export function SmallGame({ run, playback }: TabProps) {
  return (
    <div className={styles.smallGame}>
      <Screen run={run} playback={playback} />
      <Transport playback={playback} />
    </div>
  );
}
