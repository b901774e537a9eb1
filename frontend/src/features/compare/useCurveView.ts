import { useUrlState } from "@/shared/lib/useUrlState";

export const SMOOTHING = { smooth: 15, usual: 40, fine: 200 };

/** How every curve of the page is drawn. It is kept in the URL. */
export function useCurveView() {
  const [state, change] = useUrlState({ x: "step", detail: "usual", seeds: "", log: "", zoom: "" });
  const [start = 0, end = 0] = /^[\d.]{1,14}-[\d.]{1,14}$/.test(state.zoom)
    ? state.zoom.split("-").map(Number)
    : [];
  const detail = (Object.hasOwn(SMOOTHING, state.detail) ? state.detail : "usual") as keyof typeof SMOOTHING;
  return {
    x: state.x === "seconds" ? ("seconds" as const) : ("step" as const),
    detail,
    seeds: state.seeds !== "",
    log: state.log !== "",
    zoom: start < end ? { start, end } : undefined,
    change,
    setZoom: (span: [number, number] | null) =>
      change({ zoom: span?.map((edge) => Number(edge.toFixed(edge < 1000 ? 3 : 0))).join("-") ?? "" }),
  };
}
