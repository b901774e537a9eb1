import { Dices } from "lucide-react";
import { useMemo } from "react";
import type { Run } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { useLiveCurves } from "@/shared/stream/useCurves";
import { Badge } from "@/shared/ui/Badge";
import type { PlaybackSource } from "./usePlayback";

function TrainingExploration({ run }: { run: Run }) {
  const softmax = run.config.exploration.kind === "softmax";
  const names = useMemo(() => [softmax ? "temperature" : "epsilon"], [softmax]);
  const { curves } = useLiveCurves(run.id, names, null, true);
  return `${softmax ? "τ" : "ε"} ${formatValue(curves[0]?.mean.at(-1))}`;
}

/** The ε or temperature of the policy that is on screen. */
export function ExplorationBadge({ run, view }: { run: Run; view: PlaybackSource["view"] }) {
  if (view === "episode") return null;
  return (
    <Badge>
      <Dices /> {view === "train" ? <TrainingExploration run={run} /> : `ε ${run.config.evaluation.epsilon}`}
    </Badge>
  );
}
