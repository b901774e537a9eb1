import type { DistributionStep } from "@/shared/api/types";
import { massesOf } from "@/shared/lib/distributions";
import { maxAbs, type Values } from "@/shared/lib/numbers";
import { Columns } from "./marks";
import { ReturnsPlot } from "./ReturnsPlot";
import { rangeOf } from "./step";

interface AtomChangesProps {
  title: string;
  unit: string;
  step: DistributionStep;
  values: Values;
}

/** One signed number for each atom. */
export function AtomChanges({ title, unit, step, values }: AtomChangesProps) {
  const reach = 1.1 * maxAbs(values) || 1;
  const masses = massesOf({ values: step.predicted.values, probabilities: values });
  return (
    <ReturnsPlot title={title} returns={rangeOf(step)} heights={[-reach, reach]} unit={unit}>
      {(scales) => <Columns scales={scales} masses={masses} />}
    </ReturnsPlot>
  );
}
