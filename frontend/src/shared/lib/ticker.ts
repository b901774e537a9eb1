import { createStore } from "./store";

/** A count that goes up when asked to, but at most once in a period. The last request is never lost. */
export function createTicker(periodMs: number) {
  const ticks = createStore(0);
  let resting = false;
  let owed = false;

  function request() {
    owed = resting;
    if (resting) return;
    resting = true;
    setTimeout(() => {
      resting = false;
      if (owed) request();
    }, periodMs);
    ticks.set(ticks.get() + 1);
  }
  return { ticks, request };
}
