import type { Run } from "@/api/types";
import { OVERESTIMATION, SCORE, TD_ERROR } from "@/charts/layouts";
import { RunChart } from "@/charts/RunChart";
import { CheckpointStrip } from "@/checkpoints/CheckpointStrip";
import { Choice } from "@/ui/Choice";
import { Stage } from "@/watch/Stage";
import { useSource } from "./useSource";

export function RunStage({ run }: { run: Run }) {
  const { source, watch } = useSource(run);
  const views = [
    { value: "play", label: "Play", hint: "The agent's best play, at the game's own speed" },
    {
      value: "train",
      label: "Train",
      hint: "What the trainer is really experiencing, while it runs",
      disabled: run.status !== "running",
    },
  ] as const;
  return (
    <Stage
      run={run}
      source={source}
      heading={
        <Choice
          label="View"
          options={views}
          value={source.view}
          onChange={(view) => watch(view === "train" ? view : undefined)}
        />
      }
      charts={[SCORE, TD_ERROR, OVERESTIMATION].map((layout) => (
        <RunChart key={layout.family} run={run} layout={layout} />
      ))}
      footer={<CheckpointStrip run={run} source={source} onPick={watch} />}
    />
  );
}
