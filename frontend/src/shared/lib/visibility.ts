import { focusManager } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { useInView } from "react-intersection-observer";

const onVisibilityChange = (listener: () => void) => focusManager.subscribe(listener);

export const useTabShown = () => useSyncExternalStore(onVisibilityChange, () => focusManager.isFocused());

/** Whether anyone can see an element. The browser shares cores with the trainer, so unseen things rest. */
export function useSeen(): [(element: Element | null) => void, boolean] {
  const [ref, inView] = useInView({ rootMargin: "100px" });
  return [ref, useTabShown() && inView];
}
