import { fitCanvas, loadPicture } from "@/shared/lib/pictures";
import type { Frame } from "@/shared/stream/frame";

const ENDING_MS = 700;
const MAX_STEP_MS = 250;

interface Layers {
  picture: Blob | string;
  saliency?: string | null;
}

/** Paints frames as fast as they can be decoded, and skips those that arrive meanwhile. */
export function framePainter(canvas: HTMLCanvasElement, overlay: HTMLCanvasElement) {
  const context = canvas.getContext("bitmaprenderer");
  let waiting: Layers | undefined;
  let busy = false;
  let later: number | undefined;
  let lastFrameAt = -Infinity;

  async function paint({ picture, saliency }: Layers) {
    const bitmap = await createImageBitmap(
      typeof picture === "string" ? await loadPicture(picture) : picture,
    );
    const heat = saliency ? await loadPicture(saliency) : null;
    overlay.hidden = !heat;
    if (heat) {
      fitCanvas(overlay, bitmap);
      const ctx = overlay.getContext("2d")!;
      ctx.globalCompositeOperation = "copy";
      ctx.drawImage(heat, 0, 0, bitmap.width, bitmap.height);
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
    const stepMs = Math.min(performance.now() - lastFrameAt, MAX_STEP_MS);
    lastFrameAt = performance.now();
    const showLater = (picture: string, ms: number) => (later = setTimeout(() => void show({ picture }), ms));
    if (extras?.ahead) {
      // Under keyboard control, show the state after the action. A terminal state is shown briefly first.
      void show({ picture: ending ?? extras.ahead.picture });
      if (ending) showLater(extras.ahead.picture, ENDING_MS);
    } else {
      // A frame shows the state before its action, so the terminal state is shown one step later.
      void show({ picture, saliency: extras?.saliency?.overlay });
      if (ending) showLater(ending, stepMs);
    }
  };
}
