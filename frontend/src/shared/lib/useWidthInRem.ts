import { useEffect, useRef, useState } from "react";
import { remInPixels } from "./theme";

/** A ref for an element, and that element's width: 0 until it has been laid out. */
export function useWidthInRem() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const element = ref.current!;
    const resizes = new ResizeObserver(() => setWidth(element.clientWidth / remInPixels()));
    resizes.observe(element);
    return () => resizes.disconnect();
  }, []);
  return [ref, width] as const;
}
