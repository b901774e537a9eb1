import { focusManager } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { useInView } from "react-intersection-observer";

const onVisibilityChange = (listener: () => void) => focusManager.subscribe(listener);

export const usePageVisible = () => useSyncExternalStore(onVisibilityChange, () => focusManager.isFocused());

/**
 * Whether an element is on screen in a visible tab.
 * Hidden views stop updating, to leave the CPU to the trainer.
 */
export function useVisible(): [(element: Element | null) => void, boolean] {
  const [ref, inView] = useInView({ rootMargin: "100px" });
  return [ref, usePageVisible() && inView];
}
