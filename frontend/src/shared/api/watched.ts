// What a run lacks when it is a user's own loop, which trains in their process and not on the server.
import type { Run } from "./types";

/** Whether the server has weights and an environment of its own, to play, inspect and fork. */
export const hasAgent = ({ watched }: Run) => watched?.has_checkpoints ?? true;

export const hasNetwork = ({ watched }: Run) => watched?.has_network ?? true;

export const hasReplays = ({ watched }: Run) => watched?.has_replays ?? true;

/** With no agent on the server, pictures come only from the loop, while it runs. */
export const hasPictures = (run: Run) => hasAgent(run) || run.status === "running";

/** What plays until the viewer chooses. */
export const defaultView = (run: Run) => (hasAgent(run) ? "play" : "train");

/** Null for a loop that has not said how long it is. */
export const totalSteps = ({ watched, config }: Run) => (watched ? watched.total_steps : config.total_steps);

/** The end of a sentence. The audience is not told why. */
export const noCheckpoints = ({ watched }: Run) =>
  `this run has no checkpoints${watched?.lacks ? `, as ${watched.lacks}` : ""}.`;
