import { shareOf, type Values } from "@/shared/lib/numbers";
import { fitCanvas } from "@/shared/lib/pictures";
import { resolveColor } from "@/shared/lib/theme";
import { blender, type Scale } from "./scales";

/** One pixel a value, row by row; CSS enlarges them. A value that is not finite leaves a hole. */
export function paintCells(canvas: HTMLCanvasElement, values: Values, columns: number, scale: Scale): void {
  const image = new ImageData(columns, Math.max(1, Math.ceil(values.length / columns)));
  const blend = blender(scale.stops.map(resolveColor));
  values.forEach((value, index) => {
    if (value !== null) image.data.set(blend(shareOf(value, scale.range)), 4 * index);
  });
  fitCanvas(canvas, image);
  canvas.getContext("2d")!.putImageData(image, 0, 0);
}
