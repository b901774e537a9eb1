import { useInView } from "react-intersection-observer";
import { createStore, useStore } from "./store";

const tabShown = createStore(!document.hidden);
document.addEventListener("visibilitychange", () => tabShown.set(!document.hidden));

export const useTabShown = () => useStore(tabShown);

/** Whether anyone can see an element. The browser shares cores with the trainer, so unseen things rest. */
export function useSeen(): [(element: Element | null) => void, boolean] {
  const [ref, inView] = useInView({ rootMargin: "100px" });
  return [ref, useTabShown() && inView];
}
