import { expect, test } from "vitest";
import type { Series } from "@/shared/api/types";
import { LivePoints } from "./LivePoints";
import { joinSeries } from "./series";

const at = (...step: number[]): Series => ({ step, mean: step, min: step, max: step });
const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);

test("where history and the stream overlap, each step appears once", () => {
  expect(joinSeries([at(10, 20, 30), at(20, 30, 40)])).toEqual(at(10, 20, 30, 40));
});

test("a zoomed chart takes no streamed point beyond its end", () => {
  expect(joinSeries([at(10), at(20, 30)], 20)).toEqual(at(10, 20));
});

test("a non-finite value stays a gap", () => {
  expect(joinSeries([at(1), { ...at(2), mean: [null] }]).mean).toEqual([1, null]);
});

test("live points stay bounded, and with the refetched history they leave no gap", () => {
  let step = 0;
  let history = at();
  let answer = history;
  const points = new LivePoints(() => (answer = at(...upTo(step))), 10);
  while (++step <= 95) {
    if (step % 10 === 9) history = answer; // each refetch takes almost until the next
    points.add("loss", at(step));
    expect(points.of("loss").flatMap((half) => half.step).length).toBeLessThan(20);
    expect(joinSeries([history, ...points.of("loss")]).step).toEqual(upTo(step));
  }
});
