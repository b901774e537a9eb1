import { Dices } from "lucide-react";
import type { Run } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { useLiveCurves } from "@/shared/stream/useCurves";
import { Badge } from "@/shared/ui/Badge";
import type { PlaybackSource } from "./usePlayback";

const LEVELS = {
  epsilon_greedy: { names: ["epsilon"], symbol: "ε" },
  softmax: { names: ["temperature"], symbol: "τ" },
  custom: { names: ["exploration_level"], symbol: "level" },
};

function TrainingExploration({ run }: { run: Run }) {
  const { names, symbol } = LEVELS[run.config.exploration.kind];
  const { curves } = useLiveCurves(run.id, names, null, true);
  return `${symbol} ${formatValue(curves[0]?.mean.at(-1))}`;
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
