import type { RunConfig } from "@/shared/api/types";
import { formatCount, formatDuration, plural } from "@/shared/lib/format";

type Atari = NonNullable<RunConfig["atari"]>;

const FRAMES_PER_SECOND = 60;

/** An episode ends at whichever of its two limits comes first. */
export const cutOffFrames = (atari: Atari, maxEpisodeSteps: number | null) =>
  Math.min(atari.max_frames, (maxEpisodeSteps ?? Infinity) * atari.frame_skip);

/** The parts of the Atari protocol that decide which scores can be compared, in plain words. */
export function describeProtocol(atari: Atari, maxEpisodeSteps: number | null): string[] {
  const { sticky_actions, frame_skip, noop_max } = atari;
  const frames = cutOffFrames(atari, maxEpisodeSteps);
  const percent = Number((sticky_actions * 100).toPrecision(3));
  return [
    sticky_actions ? `sticky actions (${percent}% of frames repeat the last action)` : "no sticky actions",
    `each action held for ${plural(frame_skip, "frame")}`,
    noop_max ? `up to ${plural(noop_max, "no-op frame")} at the start` : "no no-op starts",
    `cut off after ${formatCount(frames)} frames (${formatDuration(frames / FRAMES_PER_SECOND)})`,
  ];
}
