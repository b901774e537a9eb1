import type { Run } from "@/shared/api/types";
import { hasAgent, noCheckpoints } from "@/shared/api/watched";
import { Notice } from "@/shared/ui/Notice";

/** What the server cannot repeat of a user's own loop. */
export function WatchedNotice({ run }: { run: Run }) {
  if (!hasAgent(run))
    return <Notice tone="info">The game shows only while the loop runs, and {noCheckpoints(run)}</Notice>;
  if (!run.watched?.env_differs) return null;
  return run.config.atari ? (
    <Notice tone="info">
      Play and the checkpoints' scores use qscope's own Atari preprocessing, which may differ from the loop's
      wrappers.
    </Notice>
  ) : (
    <Notice tone="warning">
      The server's {run.config.env} did not repeat one of this loop's episodes. Play, replays and the
      checkpoints' scores may not be those of the loop's own environment.
    </Notice>
  );
}
