import { IntervalChart } from "@/features/compare/figures/IntervalChart";
import type { AcrossGames as Aggregates } from "@/shared/api/types";
import styles from "./Compare.module.css";
import { CompareSection } from "./CompareSection";
import { PairTable } from "./Tables";
import { seriesStyleOf } from "./variants";

const STATISTICS = [
  { name: "iqm", title: "IQM", help: "The mean of the middle half of all runs. Outliers do not move it." },
  { name: "median", title: "Median", help: "The median of the games' mean scores." },
  { name: "mean", title: "Mean", help: "The mean of the games' mean scores. One game can dominate it." },
  {
    name: "optimality_gap",
    title: "Optimality gap",
    help: "The mean shortfall from the human. Lower is better.",
  },
] as const;

export function AcrossGames({ aggregates: { games, methods, order, pairs } }: { aggregates: Aggregates }) {
  const keys = order.map(seriesStyleOf);
  const note = `${games.join(", ")}. Random play is 0 and the human is 1, both as published: in full episodes of the default mode, without sticky actions. The 95% intervals come from how seeds vary within each game, so they need two seeds on every game, and the IQM five runs in all.`;
  return (
    <CompareSection title={`Across ${games.length} games`} note={note}>
      <div className={styles.figures}>
        {STATISTICS.map(({ name, ...about }) => (
          <IntervalChart
            key={name}
            about={about}
            axis="human-normalised score"
            items={keys.map((key) => ({ ...key, estimate: methods[key.label]![name] }))}
          />
        ))}
      </div>
      {pairs.length > 0 && <PairTable pairs={pairs} keys={keys} />}
    </CompareSection>
  );
}
