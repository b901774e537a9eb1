import { expect, test } from "vitest";
import { keyboardFor } from "./keys";

const named = (actions: string[], ...presses: string[][]) =>
  presses.map((keys) => actions[keyboardFor(actions).actionOf(keys) ?? -1]);

const PADDLE = ["NOOP", "FIRE", "RIGHT", "LEFT", "RIGHTFIRE", "LEFTFIRE"];
const JOYSTICK = [
  "NOOP",
  "FIRE",
  "UP",
  "RIGHT",
  "LEFT",
  "DOWN",
  "UPRIGHT",
  "UPFIRE",
  "RIGHTFIRE",
  "LEFTFIRE",
];

function hints(actions: string[], envTitle?: string) {
  const keyboard = keyboardFor(actions, envTitle);
  return actions.flatMap((name, action) =>
    keyboard.hasButton(action) ? `${keyboard.hintOf(action)} ${name}` : [],
  );
}

test.each([[PADDLE], [JOYSTICK]])(
  "Pong's paddle follows the up and down keys, as its hints say",
  (actions) => {
    const { actionOf, idle } = keyboardFor(actions, "Pong");
    const made = [["ArrowUp"], ["ArrowDown", " "], []].map((keys) => actions[actionOf(keys) ?? idle!]);
    expect(made).toEqual(["RIGHT", "LEFTFIRE", "NOOP"]);
    expect(hints(actions, "Pong")).toEqual(["space FIRE", "↑ RIGHT", "↓ LEFT"]);
  },
);

test("other environments' hints follow the names of their actions", () => {
  expect(hints(PADDLE, "Space Invaders")).toEqual(["space FIRE", "→ RIGHT", "← LEFT"]);
  expect(hints(["upper stone", "lower stone"])).toEqual(["↑ upper stone", "↓ lower stone"]);
});

test("keys combine where there is such an action, and else the newest wins", () => {
  const actions = ["NOOP", "UP", "RIGHT", "LEFT", "UPRIGHT"];
  expect(named(actions, ["ArrowRight", "ArrowUp"], ["ArrowUp", "ArrowLeft"])).toEqual(["UPRIGHT", "LEFT"]);
});

test("an environment with no idle action waits, and digits reach actions of any name", () => {
  const taxi = ["south", "north", "east", "west", "pick up", "drop off"];
  expect(keyboardFor(taxi).idle).toBeUndefined();
  expect(named(taxi, ["ArrowUp"], [" "], ["6"], ["7"])).toEqual(["north", "pick up", "drop off", undefined]);
});
