import { useQuery } from "@tanstack/react-query";
import { checkpointsQuery, newestOf } from "@/shared/api/checkpoints";
import { episodeQuery } from "@/shared/api/episodes";
import type { InspectionSubject } from "@/shared/api/inspection";
import { isActive } from "@/shared/api/runStatus";
import type { Checkpoint, Run } from "@/shared/api/types";
import type { Playback, PlaybackSource } from "./usePlayback";

export interface RunViewProps {
  run: Run;
  /** The stage's playback, whose frames a tab may use too. */
  playback: Playback;
}

/** The checkpoint that was picked on the strip, or else the run as it is now. */
export const pickedSubject = ({ run, playback }: RunViewProps): InspectionSubject => ({
  run,
  checkpoint: playback.source.checkpoint,
});

/** An episode is shown with its nearest checkpoint, until one is picked. */
function useNamedCheckpoint(run: Run, source: PlaybackSource): number | undefined {
  const { data: episode } = useQuery(episodeQuery(run.id, source.episode));
  return source.checkpoint ?? episode?.nearest.checkpoint_id ?? undefined;
}

/** The weights behind the stage's Q-values. */
export function usePlayingSubject({ run, playback }: RunViewProps): InspectionSubject {
  return { run, checkpoint: useNamedCheckpoint(run, playback.source) };
}

/** With none named, a finished run plays its best checkpoint. The newest stands for live weights. */
export function useCheckpointOnScreen(run: Run, source: PlaybackSource): Checkpoint | undefined {
  const { data: checkpoints = [] } = useQuery(checkpointsQuery(run.id));
  const wanted = useNamedCheckpoint(run, source) ?? (isActive(run) ? null : run.best_checkpoint_id);
  return checkpoints.find(({ id }) => id === wanted) ?? newestOf(checkpoints);
}
