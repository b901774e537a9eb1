import type { Run } from "@/shared/api/types";

const SHORTEST_PUBLISHED_GAME = 18_000; // frames, or five minutes

/** Cut off at 0 to 0, any Pong agent would seem over half as good as a human. */
export function comparesWithHuman({ environment, config }: Pick<Run, "environment" | "config">): boolean {
  if (!environment.reference || !config.atari) return false;
  const { max_frames, frame_skip } = config.atari;
  return Math.min(max_frames, (config.max_episode_steps ?? Infinity) * frame_skip) >= SHORTEST_PUBLISHED_GAME;
}
