import { fitCanvas, loadPicture } from "@/lib/pictures";
import type { Frame } from "@/stream/frame";

const ENDING_MS = 700;

interface Layers {
  game: Blob | string;
  saliency?: string | null;
}

/** Paints frames as fast as they can be decoded, and skips those that arrive meanwhile. */
export function gamePainter(canvas: HTMLCanvasElement, overlay: HTMLCanvasElement) {
  const context = canvas.getContext("bitmaprenderer");
  let waiting: Layers | undefined;
  let busy = false;
  let nextGame: number | undefined;

  async function paint({ game, saliency }: Layers) {
    const bitmap = await createImageBitmap(typeof game === "string" ? await loadPicture(game) : game);
    const heat = saliency ? await loadPicture(saliency) : null;
    overlay.hidden = !heat;
    if (heat) {
      fitCanvas(overlay, bitmap);
      const pen = overlay.getContext("2d")!;
      pen.globalCompositeOperation = "copy";
      pen.drawImage(heat, 0, 0, bitmap.width, bitmap.height);
    }
    fitCanvas(canvas, bitmap);
    canvas.dataset.art ??= Math.max(bitmap.width, bitmap.height) <= 300 ? "pixels" : "smooth";
    context?.transferFromImageBitmap(bitmap);
  }

  async function show(layers: Layers) {
    waiting = layers;
    if (busy) return;
    busy = true;
    while (waiting) {
      const newest = waiting;
      waiting = undefined;
      await paint(newest).catch(() => null);
    }
    busy = false;
  }

  return ({ picture, extras }: Frame) => {
    clearTimeout(nextGame);
    const ahead = extras?.ahead;
    if (!ahead) return void show({ game: picture, saliency: extras?.saliency?.overlay });
    // A person at the controls sees what their move led to, and for a moment how their game ended.
    void show({ game: ahead.ending ?? ahead.picture });
    if (ahead.ending) nextGame = setTimeout(() => void show({ game: ahead.picture }), ENDING_MS);
  };
}
