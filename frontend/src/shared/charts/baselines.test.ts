import { expect, test } from "vitest";
import { baselineAt, withBaselines, type Baseline } from "./baselines";

const baseline: Baseline = { label: "DQN", color: "--faint", steps: [0, 100, 200], values: [0, 10, 1000] };

test("a baseline is read between its points, and not past them", () => {
  expect([0, 50, 150, 201].map((step) => baselineAt(baseline, step))).toEqual([0, 5, 505, undefined]);
});

test("only the steps in view widen the range, and never so far as to flatten the run", () => {
  expect(withBaselines([0, 4], [baseline], [0, 50])).toEqual([0, 5]);
  expect(withBaselines([0, 4], [baseline], [0, 200])).toEqual([0, 16]);
  expect(withBaselines([0, 4], [], [0, 200])).toEqual([0, 4]);
});
