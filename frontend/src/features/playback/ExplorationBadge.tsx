import { useQuery } from "@tanstack/react-query";
import { Dices } from "lucide-react";
import { runMetricsQuery } from "@/shared/api/runs";
import type { Run } from "@/shared/api/types";
import { formatPercent, formatValue } from "@/shared/lib/format";
import { useLiveCurves } from "@/shared/stream/useCurves";
import { Badge } from "@/shared/ui/Badge";
import type { PlaybackSource } from "./usePlayback";

const LEVELS = {
  epsilon_greedy: { names: ["epsilon"], symbol: "ε" },
  softmax: { names: ["temperature"], symbol: "τ" },
  noisy: { names: ["explored"], symbol: "noise" },
  custom: { names: ["exploration_level"], symbol: "level" },
};

function TrainingExploration({ run }: { run: Run }) {
  const { kind, hold } = run.config.exploration;
  const { names, symbol } = LEVELS[kind];
  const { curves } = useLiveCurves(run.id, names, null, true);
  const level = curves[0]?.mean.at(-1);
  if (kind !== "noisy") return `${symbol} ${formatValue(level)}`;
  const title = `The share of recent actions that the noise changed${hold > 1 ? ", or that were held" : ""}. The Q-values shown have no noise.`;
  return <span title={title}>{`${symbol} ${formatPercent(level)}`}</span>;
}

/** Noisy layers are quiet in play, which leaves only the ε of evaluation. */
const playExploration = ({ config: { exploration, evaluation } }: Run) =>
  exploration.kind === "noisy" && evaluation.epsilon === 0 ? "no noise" : `ε ${evaluation.epsilon}`;

/** How the policy that is on screen explores. */
export function ExplorationBadge({ run, view }: { run: Run; view: PlaybackSource["view"] }) {
  const { data: metrics } = useQuery(runMetricsQuery(run.id));
  const isUnknown = run.watched && view === "train" && !metrics?.some(({ name }) => name === "epsilon");
  if (view === "episode" || isUnknown) return null;
  return (
    <Badge>
      <Dices /> {view === "train" ? <TrainingExploration run={run} /> : playExploration(run)}
    </Badge>
  );
}
