import { IntervalChart } from "@/features/compare/figures/IntervalChart";
import { formatValue } from "@/shared/lib/format";
import { endingOf, type Variant } from "./variants";

const ABOUT = {
  title: "Final score",
  help: "A dot is one seed, hollow if it diverged or was stopped. The tick is their mean, in its 95% interval.",
};

export function ScoreChart({ variants }: { variants: Variant[] }) {
  return (
    <IntervalChart
      about={ABOUT}
      axis="score of the last checkpoint"
      items={variants.map(({ label, color, mean, interval, members }) => ({
        label,
        color,
        estimate: mean === null ? null : { value: mean, interval },
        dots: members.flatMap(({ score, seed, status }) =>
          score === null
            ? []
            : { value: score, title: `Seed ${seed}: ${formatValue(score)}`, marked: status !== "completed" },
        ),
      }))}
      rows={() =>
        variants.flatMap(({ label, members, mean, interval }) =>
          members.map((member) => ({
            variant: label,
            seed: member.seed,
            run: member.run_id,
            status: endingOf(member),
            final_score: member.score,
            mean,
            low: interval?.[0],
            high: interval?.[1],
          })),
        )
      }
    />
  );
}
