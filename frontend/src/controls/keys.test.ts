import { expect, test } from "vitest";
import { keyboardFor } from "./keys";

const named = (actions: string[], ...presses: string[][]) =>
  presses.map((keys) => actions[keyboardFor(actions).actionOf(keys) ?? -1]);

test("Pong's paddle follows the up and down keys, and rests without them", () => {
  const pong = ["NOOP", "FIRE", "RIGHT", "LEFT", "RIGHTFIRE", "LEFTFIRE"];
  expect(named(pong, ["ArrowUp"], ["ArrowDown", " "], [])).toEqual(["RIGHT", "LEFTFIRE", undefined]);
  expect(keyboardFor(pong).idle).toBe(0);
});

test("keys combine where the game has such a move, and else the newest wins", () => {
  const actions = ["NOOP", "UP", "RIGHT", "LEFT", "UPRIGHT"];
  expect(named(actions, ["ArrowRight", "ArrowUp"], ["ArrowUp", "ArrowLeft"])).toEqual(["UPRIGHT", "LEFT"]);
});

test("a game with no idle move waits, and digits reach actions of any name", () => {
  const taxi = ["south", "north", "east", "west", "pick up", "drop off"];
  expect(keyboardFor(taxi).idle).toBeUndefined();
  expect(named(taxi, ["ArrowUp"], [" "], ["6"], ["7"])).toEqual(["north", "pick up", "drop off", undefined]);
});
