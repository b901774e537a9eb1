import { scaleLinear } from "@visx/scale";
import { shareOf, type Values } from "@/shared/lib/numbers";
import { fitCanvas } from "@/shared/lib/pictures";
import { resolveColor } from "@/shared/lib/theme";
import type { Scale } from "./scales";

/** One pixel a value, row by row; CSS enlarges them. A value that is not finite leaves a hole. */
export function paintCells(
  canvas: HTMLCanvasElement,
  values: Values,
  columns: number,
  { stops, range }: Scale,
): void {
  const colorAt = scaleLinear({
    domain: stops.map((_, index) => index / (stops.length - 1)),
    range: stops.map(resolveColor),
  });
  fitCanvas(canvas, { width: columns, height: Math.max(1, Math.ceil(values.length / columns)) });
  const pen = canvas.getContext("2d")!;
  pen.clearRect(0, 0, canvas.width, canvas.height);
  values.forEach((value, index) => {
    if (value === null) return;
    pen.fillStyle = colorAt(shareOf(value, range));
    pen.fillRect(index % columns, Math.floor(index / columns), 1, 1);
  });
}
