import { useQuery } from "@tanstack/react-query";
import { checkpointsQuery } from "@/shared/api/checkpoints";
import { useCanControl } from "@/shared/api/system";
import type { Run } from "@/shared/api/types";
import { hasAgent } from "@/shared/api/watched";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import type { PlaybackSource } from "./usePlayback";

/** What the Run page is playing, kept in the URL: `watch=train` or a checkpoint's id, `episode`, `seed`. */
export function usePlaybackSource(run: Run) {
  const [address, update] = useUrlState({ watch: "", episode: "", seed: "" });
  const { data: checkpoints, isPending } = useQuery(checkpointsQuery(run.id));
  const canControl = useCanControl();
  const episode = wholeNumber(address.episode);
  // Retention may have removed the checkpoint since the link was made.
  const named = wholeNumber(address.watch);
  const checkpoint = isPending ? named : checkpoints?.find(({ id }) => id === named)?.id;
  // Checkpoints are compared from the same start. An audience shares one rollout until it picks a seed.
  const seed = wholeNumber(address.seed) ?? (checkpoint !== undefined && canControl ? 0 : undefined);

  let source: PlaybackSource = { view: "play", checkpoint, seed };
  if (address.watch === "train" && run.status === "running") source = { view: "train" };
  if (episode !== undefined) source = { view: "episode", episode, checkpoint };
  if (!hasAgent(run)) source = { view: "train" };

  return {
    source,
    isCheckpointGone: checkpoints !== undefined && named !== undefined && checkpoint === undefined,
    /** Play a checkpoint, the trainer's experience, or with neither the run's present agent. */
    watch: (what?: "train" | number) => update({ watch: String(what ?? ""), episode: "", seed: "" }),
    /** Keep the start state or the episode, and change the weights. */
    selectCheckpoint: (to?: number) => update({ watch: String(to ?? "") }),
    startFrom: (seed: number) => update({ seed: String(seed) }),
  };
}
