import type { DistributionStep } from "@/shared/api/types";
import { binQuantiles, massesOf, meanOf } from "@/shared/lib/distributions";
import { Columns, Density, Mean, Stems } from "./marks";
import { ReturnsPlot } from "./ReturnsPlot";
import { merged, probabilitiesOf, rangeOf, upTo } from "./step";

const BINS = 200;

interface DistributionPlotProps {
  title: string;
  step: DistributionStep;
  part: "predicted" | "predicted_after" | "next" | "moved";
  color: string;
  /** What its mean is called. */
  mean: string;
}

/** One of a step's distributions, with its mean. */
export function DistributionPlot({ title, step, part, color, mean }: DistributionPlotProps) {
  const returns = rangeOf(step);
  const masses = massesOf(step[part]);
  const points = merged(masses);
  const bins = !step.projected && points.length > 1 && binQuantiles(masses, returns, BINS);
  const Marks = step.projected && part !== "moved" ? Columns : Stems;
  return (
    <ReturnsPlot
      title={title}
      returns={returns}
      heights={upTo(bins || probabilitiesOf(points))}
      unit={bins ? undefined : "probability"}
    >
      {(scales) => (
        <>
          {bins ? (
            <Density {...{ scales, masses, color, bins }} />
          ) : (
            <Marks {...{ scales, color }} masses={Marks === Stems ? points : masses} />
          )}
          {masses.length > 0 && <Mean scales={scales} name={mean} value={meanOf(masses)} />}
        </>
      )}
    </ReturnsPlot>
  );
}
