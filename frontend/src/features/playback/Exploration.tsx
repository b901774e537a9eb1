import { Dices } from "lucide-react";
import { useMemo } from "react";
import type { Run } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { useLiveCurves } from "@/shared/stream/useCurves";
import { Badge } from "@/shared/ui/Badge";
import type { Source } from "./usePlayback";

function TrainingExploration({ run }: { run: Run }) {
  const softmax = run.config.exploration.kind === "softmax";
  const names = useMemo(() => [softmax ? "temperature" : "epsilon"], [softmax]);
  const { curves } = useLiveCurves(run.id, names, null, true);
  return `${softmax ? "τ" : "ε"} ${formatValue(curves[0]?.mean.at(-1))}`;
}

/** How much of what is playing is left to chance. */
export function Exploration({ run, view }: { run: Run; view: Source["view"] }) {
  if (view === "episode") return null;
  return (
    <Badge>
      <Dices /> {view === "train" ? <TrainingExploration run={run} /> : `ε ${run.config.evaluation.epsilon}`}
    </Badge>
  );
}
