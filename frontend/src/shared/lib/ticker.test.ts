import { expect, test, vi } from "vitest";
import { createTicker } from "./ticker";

test("a burst of requests ticks once at its start and once after it", () => {
  vi.useFakeTimers();
  const { ticks, request } = createTicker(100);
  for (let count = 0; count < 50; count++) request();
  expect(ticks.get()).toBe(1);
  vi.runAllTimers();
  expect(ticks.get()).toBe(2);
  vi.useRealTimers();
});
