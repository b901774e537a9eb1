import { expect, test } from "vitest";
import { normalPace, withSpeed } from "./pace";

const paceAfter = (...speeds: (number | null)[]) =>
  speeds.reduce((pace, speed) => withSpeed(pace, "play", speed), normalPace("play"));

test("a hold remembers the speed before it, however often it is repeated", () => {
  expect(paceAfter(2, 0, 0)).toMatchObject({ speed: 0, speedAfterHold: 2 });
  expect(paceAfter(2, null, 0)).toMatchObject({ speed: 0, speedAfterHold: null });
});

test("another view does not inherit that speed", () => {
  expect(withSpeed(paceAfter(2), "train", 0)).toEqual({ viewKey: "train", speed: 0, speedAfterHold: null });
});
