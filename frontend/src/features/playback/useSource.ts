import { useQuery } from "@tanstack/react-query";
import { checkpointsQuery } from "@/shared/api/checkpoints";
import { useCanControl } from "@/shared/api/system";
import type { Run } from "@/shared/api/types";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import type { Source } from "./usePlayback";

/** What the Run page is playing, kept in the address: `watch=train` or a checkpoint's id, `episode`, `seed`. */
export function useSource(run: Run) {
  const [address, update] = useUrlState({ watch: "", episode: "", seed: "" });
  const { data: checkpoints, isPending } = useQuery(checkpointsQuery(run.id));
  const canControl = useCanControl();
  const episode = wholeNumber(address.episode);
  // Retention may have removed the checkpoint since the link was made.
  const named = wholeNumber(address.watch);
  const checkpoint = isPending ? named : checkpoints?.find(({ id }) => id === named)?.id;
  // Checkpoints are compared from the same start. An audience shares one game until it asks for its own.
  const seed = wholeNumber(address.seed) ?? (checkpoint !== undefined && canControl ? 0 : undefined);

  let source: Source = { view: "play", checkpoint, seed };
  if (address.watch === "train" && run.status === "running") source = { view: "train" };
  if (episode !== undefined) source = { view: "episode", episode, checkpoint };

  return {
    source,
    isCheckpointGone: checkpoints !== undefined && named !== undefined && checkpoint === undefined,
    /** Play a checkpoint, the trainer's experience, or with neither the run's present agent. */
    watch: (what?: "train" | number) => update({ watch: String(what ?? ""), episode: "", seed: "" }),
    /** Keep the start state or the episode, and change the weights. */
    travel: (to?: number) => update({ watch: String(to ?? "") }),
    startFrom: (seed: number) => update({ seed: String(seed) }),
  };
}
