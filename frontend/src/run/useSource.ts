import { useQuery } from "@tanstack/react-query";
import { checkpointsQuery } from "@/api/checkpoints";
import type { Run } from "@/api/types";
import { useUrlState } from "@/lib/useUrlState";
import type { Source } from "@/watch/usePlayback";

/** What the Run page is playing, kept in the address as `watch=train` or `watch=CHECKPOINT_ID`. */
export function useSource(run: Run) {
  const [{ watch }, update] = useUrlState({ watch: "" });
  const { data: checkpoints } = useQuery(checkpointsQuery(run.id));
  // Retention may have removed the checkpoint since the link was made.
  const picked = checkpoints?.find(({ id }) => String(id) === watch)?.id;

  const training = watch === "train" && run.status === "running";
  const source: Source = training ? { view: "train" } : { view: "play", checkpoint: picked };

  return { source, watch: (what?: "train" | number) => update({ watch: String(what ?? "") }) };
}
