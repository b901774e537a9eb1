import { expect, test, vi } from "vitest";
import { nearestDot } from "./dots";
import type { Trace } from "./traces";

vi.mock("@/shared/lib/theme", () => ({}));

const series = { step: [10, 20, 30], mean: [1, 5, null], min: [1, 2, null], max: [1, 8, null] };
const traces: Trace[] = [
  { color: "--a", look: "line", series: { ...series, min: [9, 9, 9] } },
  { color: "--a", look: "dots", series },
];
const dotNear = (x: number, y: number) => nearestDot(traces, (step, value) => [step, value], [x, y], 4);

test("the lowest and highest value of a window are a dot each", () => {
  expect(dotNear(11, 0)).toEqual({ step: 10, value: 1 });
  expect(dotNear(19, 4)).toEqual({ step: 20, value: 2 });
  expect(dotNear(19, 6)).toEqual({ step: 20, value: 8 });
});

test("lines and gaps cannot be picked", () => expect(dotNear(30, 9)).toBeUndefined());
