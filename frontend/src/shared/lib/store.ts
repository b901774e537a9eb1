import { useSyncExternalStore } from "react";

/** One value outside React, that components can follow. */
export function createStore<Value>(initial: Value) {
  let value = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set: (next: Value) => {
      value = next;
      listeners.forEach((listener) => listener());
    },
    subscribe: (listener: () => void) => {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

export type Store<Value> = ReturnType<typeof createStore<Value>>;

export const useStore = <Value>(store: Store<Value>) => useSyncExternalStore(store.subscribe, store.get);
