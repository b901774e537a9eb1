import { expect, test } from "vitest";
import { describeProtocol } from "./protocol";

const atari = {
  sticky_actions: 0.25,
  frame_skip: 4,
  noop_max: 30,
  max_frames: 108_000,
  fire_to_start: false,
  terminal_on_life_loss: true,
  clip_rewards: true,
  full_action_space: false,
};

test("the usual protocol", () => {
  expect(describeProtocol(atari, null)).toEqual([
    "sticky actions (25% of frames repeat the last action)",
    "each action held for 4 frames",
    "up to 30 no-op frames at the start",
    "cut off after 108,000 frames (30 min)",
  ]);
});

test("what is switched off is said, and the earlier of the two limits is the cut-off", () => {
  expect(describeProtocol({ ...atari, sticky_actions: 0, noop_max: 0, frame_skip: 1 }, 600)).toEqual([
    "no sticky actions",
    "each action held for 1 frame",
    "no no-op starts",
    "cut off after 600 frames (10 s)",
  ]);
});
