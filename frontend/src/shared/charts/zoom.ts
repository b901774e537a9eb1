import { useMemo } from "react";
import type { Range } from "@/shared/lib/numbers";
import { useUrlState } from "@/shared/lib/useUrlState";

/** The steps that every chart of the page is zoomed to, kept in the URL as `steps=START-END`. */
export function useZoom() {
  const [{ steps }, update] = useUrlState({ steps: "" });
  const zoom = useMemo(() => {
    const [start = 0, end = 0] = /^\d{1,11}-\d{1,11}$/.test(steps) ? steps.split("-").map(Number) : [];
    return start < end ? ([start, end] as Range) : null;
  }, [steps]);
  return { zoom, setZoom: (range: Range | null) => update({ steps: range?.join("-") ?? "" }) };
}
