import { useMemo } from "react";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";

const DEFAULT_SLICE = { x: "", y: "", at: "" };

/** The two dimensions that are mapped and where the others are held, kept in the URL. */
export function useSlice() {
  const [{ x, y, at }, update] = useUrlState(DEFAULT_SLICE);
  const slice = useMemo(() => {
    const held = at.split("_").map(parseFloat);
    return { x: wholeNumber(x), y: wholeNumber(y), at: held.every(Number.isFinite) ? held : undefined };
  }, [x, y, at]);
  return {
    slice,
    isChosen: Boolean(x || y || at),
    setAxes: (x: number, y: number) => update({ x: String(x), y: String(y) }),
    hold: (at: number[]) => update({ at: at.map((value) => Number(value.toPrecision(4))).join("_") }),
    reset: () => update(DEFAULT_SLICE),
  };
}
