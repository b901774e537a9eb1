import { scaleLinear } from "@visx/scale";
import { normalize, type Values } from "@/shared/lib/numbers";
import { fitCanvas } from "@/shared/lib/pictures";
import { resolveColor } from "@/shared/lib/theme";
import type { ColorScale } from "./colorScales";

/** One pixel a value, row by row; CSS enlarges them. A value that is not finite leaves a hole. */
export function paintCells(
  canvas: HTMLCanvasElement,
  values: Values,
  columns: number,
  { stops, range }: ColorScale,
): void {
  const colorAt = scaleLinear({
    domain: stops.map((_, index) => index / (stops.length - 1)),
    range: stops.map(resolveColor),
  });
  fitCanvas(canvas, { width: columns, height: Math.max(1, Math.ceil(values.length / columns)) });
  const ctx = canvas.getContext("2d")!;
  ctx.clearRect(0, 0, canvas.width, canvas.height);
  values.forEach((value, index) => {
    if (value === null) return;
    ctx.fillStyle = colorAt(normalize(value, range));
    ctx.fillRect(index % columns, Math.floor(index / columns), 1, 1);
  });
}
