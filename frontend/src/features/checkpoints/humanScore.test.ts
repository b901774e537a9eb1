import { expect, test } from "vitest";
import type { Run } from "@/shared/api/types";
import { comparesWithHuman } from "./humanScore";

test.each([
  [108_000, null, true],
  [18_000, 4500, true],
  [800, null, false],
  [108_000, 200, false],
])("games of %i frames and %s steps", (max_frames, max_episode_steps, expected) => {
  const config = { atari: { max_frames, frame_skip: 4 }, max_episode_steps };
  expect(comparesWithHuman({ environment: { reference: {} }, config } as Run)).toBe(expected);
});
