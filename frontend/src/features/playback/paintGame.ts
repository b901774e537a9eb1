import { fitCanvas, loadPicture } from "@/shared/lib/pictures";
import type { Frame } from "@/shared/stream/frame";

const ENDING_MS = 700;
const LONGEST_MOVE_MS = 250;

interface Layers {
  game: Blob | string;
  saliency?: string | null;
}

/** Paints frames as fast as they can be decoded, and skips those that arrive meanwhile. */
export function gamePainter(canvas: HTMLCanvasElement, overlay: HTMLCanvasElement) {
  const context = canvas.getContext("bitmaprenderer");
  let waiting: Layers | undefined;
  let busy = false;
  let later: number | undefined;
  let lastFrameAt = -Infinity;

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

  return ({ picture, ending, extras }: Frame) => {
    clearTimeout(later);
    const moveMs = Math.min(performance.now() - lastFrameAt, LONGEST_MOVE_MS);
    lastFrameAt = performance.now();
    const showLater = (game: string, ms: number) => (later = setTimeout(() => void show({ game }), ms));
    if (extras?.ahead) {
      // A person at the controls sees what their move led to, and for a moment how their game ended.
      void show({ game: ending ?? extras.ahead.picture });
      if (ending) showLater(extras.ahead.picture, ENDING_MS);
    } else {
      // A frame's picture is from before its move, so the last state follows one move later.
      void show({ game: picture, saliency: extras?.saliency?.overlay });
      if (ending) showLater(ending, moveMs);
    }
  };
}
