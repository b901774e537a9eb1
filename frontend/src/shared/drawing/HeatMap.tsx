import { useLayoutEffect, useRef, type MouseEvent } from "react";
import { formatValue } from "@/shared/lib/format";
import type { Values } from "@/shared/lib/numbers";
import { useTheme } from "@/shared/lib/theme";
import type { ColorScale } from "./colorScales";
import styles from "./drawing.module.css";
import { paintCells } from "./paintCells";

interface HeatMapProps {
  label: string;
  values: Values;
  columns: number;
  scale: ColorScale;
  /** Draw the cells as discs, like the units of a network diagram. */
  round?: boolean;
}

/** Numbers as coloured cells, as wide as their container. Hovering over a cell shows its value. */
export function HeatMap({ label, values, columns, scale, round }: HeatMapProps) {
  const ref = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  // Before the browser paints, so that the cells never lag behind the numbers beside them.
  useLayoutEffect(() => paintCells(ref.current!, values, columns, scale), [values, columns, scale, theme]);

  function nameCell({
    currentTarget: canvas,
    nativeEvent: { offsetX, offsetY },
  }: MouseEvent<HTMLCanvasElement>) {
    const row = Math.floor((offsetY / canvas.clientHeight) * canvas.height);
    const column = Math.floor((offsetX / canvas.clientWidth) * columns);
    canvas.title = `${label}: ${formatValue(values[row * columns + column])}`;
  }

  const maskSize = `${100 / columns}% ${100 / Math.ceil(values.length / columns)}%`;
  return (
    <canvas
      ref={ref}
      className={styles.heatMap}
      data-round={round}
      style={{ maskSize }}
      role="img"
      aria-label={label}
      onMouseMove={nameCell}
    />
  );
}
