import { sum } from "lodash-es";
import type { Histogram } from "@/shared/api/types";
import { HistogramBars } from "@/shared/drawing/HistogramBars";
import { formatCount, formatPercent, formatValue } from "@/shared/lib/format";
import { Section } from "@/shared/ui/Section";

interface DistributionProps {
  title: string;
  unit: string;
  help: string;
  histogram: Histogram;
  /** The counts are probabilities, which add up to 1. */
  probabilities?: boolean;
}

// Beyond this ratio between columns the rare ones, such as Pong's rewards, would not be seen.
const LOG_FROM_RATIO = 50;

export function Distribution({
  histogram: { edges, counts, logarithmic },
  probabilities,
  ...about
}: DistributionProps) {
  const total = sum(counts);
  const [largest = 0, second = 0] = counts.toSorted((one, other) => other - one);
  const isLogHeight = !probabilities && second > 0 && largest > LOG_FROM_RATIO * second;
  const size = isLogHeight ? Math.log1p : Number;
  const columns = counts.map((count, index) => ({
    name: `${formatValue(edges[index])} to ${formatValue(edges[index + 1])}`,
    height: size(count) / size(largest),
    reading: probabilities
      ? `${formatValue(100 * count)}% of samples`
      : `${formatCount(count)} (${formatPercent(count / total)})`,
  }));
  const [low = 0, high = 0] = [edges[0], edges.at(-1)];
  const middle = logarithmic ? Math.sqrt(low * high) : (low + high) / 2;
  const tallest = probabilities ? `${formatValue(100 * largest)}%` : formatCount(largest);
  const notes = [
    `tallest ${tallest}`,
    isLogHeight && "logarithmic heights",
    logarithmic && "logarithmic axis",
  ];
  return (
    <Section {...about}>
      <HistogramBars
        label={about.title}
        columns={columns}
        ticks={[low, middle, high].map(formatValue)}
        caption={notes.filter(Boolean).join(" · ")}
      />
    </Section>
  );
}
