export async function loadPicture(url: string): Promise<HTMLImageElement> {
  const image = new Image();
  image.src = url;
  await image.decode();
  return image;
}

/** Setting a canvas's size clears it and costs time, even when the size stays the same. */
export function fitCanvas(
  canvas: HTMLCanvasElement,
  { width, height }: { width: number; height: number },
): void {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}

const TINY_SIDE = 64;

/** An `onLoad` for an <img>. One with a pixel for each cell of a grid is then enlarged without blur. */
export function markIfTiny({ currentTarget: image }: { currentTarget: HTMLImageElement }): void {
  image.toggleAttribute("data-tiny", Math.max(image.naturalWidth, image.naturalHeight) <= TINY_SIDE);
}
