import { memo } from "react";
import type { EpisodeTrace } from "@/shared/api/types";
import { extentOf, normalize } from "@/shared/lib/numbers";
import styles from "./episodes.module.css";

const HEIGHT = 100;
const MIDDLE = 42;

/** A whole episode at a glance: max Q as a line, rewards as spikes, and exploratory actions below. */
export const Timeline = memo(function Timeline({
  trace: { values, rewards, explored },
}: {
  trace: EpisodeTrace;
}) {
  const range = extentOf(values);
  const [lowest, highest] = extentOf(rewards);
  const reach = Math.max(-lowest, highest);
  const line = values.flatMap((value, step) =>
    value === null ? [] : `${step},${(2 * MIDDLE * (1 - normalize(value, range))).toFixed(1)}`,
  );
  // A constant reward, as in CartPole, says little, so its spikes are drawn short.
  const most = lowest === highest ? 0.25 * MIDDLE : MIDDLE;
  const spikes = (sign: number) =>
    rewards
      .map((reward, step) => {
        if (!reward || Math.sign(reward) !== sign) return "";
        return `M${step} ${MIDDLE}v${-sign * Math.max(4, (most * Math.abs(reward)) / reach)}`;
      })
      .join("");
  return (
    <svg
      viewBox={`0 0 ${Math.max(1, values.length - 1)} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label="Rewards, exploratory actions and max Q"
    >
      <polyline points={line.join(" ")} className={styles.value} />
      <path d={spikes(1)} className={styles.gain} />
      <path d={spikes(-1)} className={styles.loss} />
      <path
        d={explored.map((was, step) => (was ? `M${step} ${HEIGHT}v-12` : "")).join("")}
        className={styles.explored}
      />
    </svg>
  );
});
