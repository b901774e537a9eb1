import type { Saliency } from "@/shared/api/types";
import { fitCanvas, loadPicture } from "@/shared/lib/pictures";
import type { Frame } from "@/shared/stream/frame";

const ENDING_MS = 700;
const MAX_STEP_MS = 250;

interface Layers {
  picture: Blob | string;
  saliency?: Saliency | null;
}

/** Without colour and dimmed, since a grid's channels are drawn in hues that the glow would be lost among. */
function paintMuted(ctx: CanvasRenderingContext2D, picture: HTMLImageElement) {
  ctx.drawImage(picture, 0, 0);
  ctx.fillStyle = "#999999";
  for (const operation of ["saturation", "multiply"] as const) {
    ctx.globalCompositeOperation = operation;
    ctx.fillRect(0, 0, picture.width, picture.height);
  }
  ctx.globalCompositeOperation = "source-over";
}

/** The heat goes over the screen, or beside it over the agent's own view, where that is given. */
async function paintSaliency(overlay: HTMLCanvasElement, screen: ImageBitmap, saliency?: Saliency | null) {
  const [heat, view] = await Promise.all(
    [saliency?.overlay, saliency?.background].map(async (url) => (url ? loadPicture(url) : null)),
  );
  overlay.hidden = !heat;
  overlay.toggleAttribute("data-beside", Boolean(heat && view));
  if (!heat) return;
  fitCanvas(overlay, view ?? screen);
  const ctx = overlay.getContext("2d")!;
  ctx.clearRect(0, 0, overlay.width, overlay.height);
  if (view) paintMuted(ctx, view);
  ctx.drawImage(heat, 0, 0, overlay.width, overlay.height);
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
    await paintSaliency(overlay, bitmap, saliency);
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
    const showLater = (layers: Layers, ms: number) => (later = setTimeout(() => void show(layers), ms));
    if (extras?.ahead) {
      // Under keyboard control, show the state after the action. A terminal state is shown briefly first.
      void show({ picture: ending ?? extras.ahead.picture });
      if (ending) showLater({ picture: extras.ahead.picture }, ENDING_MS);
    } else {
      // A frame shows the state before its action, so the terminal state is shown one step later.
      const saliency = extras?.saliency;
      void show({ picture, saliency });
      // The agent's own view stays up meanwhile, or the screen would jump to its full width and back.
      if (ending) showLater({ picture: ending, saliency: saliency?.background ? saliency : null }, stepMs);
    }
  };
}
