import { useQuery } from "@tanstack/react-query";
import { episodeQuery } from "@/api/episodes";
import type { Subject } from "@/api/inspection";
import type { Run } from "@/api/types";
import type { Playback } from "@/watch/usePlayback";

export interface TabProps {
  run: Run;
  /** The game on the stage, which a tab may follow too. */
  playback: Playback;
}

/** The checkpoint that was picked on the strip, or else the run as it is now. */
export const pickedSubject = ({ run, playback }: TabProps): Subject => ({
  run,
  checkpoint: playback.source.checkpoint,
});

/** The weights behind the stage's Q-values. An episode has its nearest checkpoint's, until one is picked. */
export function usePlayingSubject({ run, playback: { source } }: TabProps): Subject {
  const { data: episode } = useQuery(episodeQuery(run.id, source.episode));
  return { run, checkpoint: source.checkpoint ?? episode?.nearest.checkpoint_id ?? undefined };
}
