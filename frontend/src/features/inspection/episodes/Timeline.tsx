import { memo } from "react";
import type { Trace } from "@/shared/api/types";
import { extentOf, shareOf } from "@/shared/lib/numbers";
import styles from "./episodes.module.css";

const HEIGHT = 100;
const MIDDLE = 42;

/** A whole episode at a glance: max Q as a line, rewards as spikes, and exploratory moves along the foot. */
export const Timeline = memo(function Timeline({ trace: { values, rewards, explored } }: { trace: Trace }) {
  const range = extentOf(values);
  const [lowest, highest] = extentOf(rewards);
  const reach = Math.max(-lowest, highest);
  const line = values.flatMap((value, move) =>
    value === null ? [] : `${move},${(2 * MIDDLE * (1 - shareOf(value, range))).toFixed(1)}`,
  );
  // A reward on every move, as in CartPole, is a floor and not an event.
  const most = lowest === highest ? 0.25 * MIDDLE : MIDDLE;
  const spikes = (sign: number) =>
    rewards
      .map((reward, move) => {
        if (!reward || Math.sign(reward) !== sign) return "";
        return `M${move} ${MIDDLE}v${-sign * Math.max(4, (most * Math.abs(reward)) / reach)}`;
      })
      .join("");
  return (
    <svg
      viewBox={`0 0 ${Math.max(1, values.length - 1)} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label="Rewards, exploratory moves and max Q"
    >
      <polyline points={line.join(" ")} className={styles.value} />
      <path d={spikes(1)} className={styles.gain} />
      <path d={spikes(-1)} className={styles.loss} />
      <path
        d={explored.map((was, move) => (was ? `M${move} ${HEIGHT}v-12` : "")).join("")}
        className={styles.explored}
      />
    </svg>
  );
});
