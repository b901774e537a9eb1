import { useEffect, useRef } from "react";
import type { Sheet } from "@/shared/api/types";
import { formatCount } from "@/shared/lib/format";
import { fitCanvas, loadPicture } from "@/shared/lib/pictures";
import { resolveColor, useTheme } from "@/shared/lib/theme";
import { ColorLegend } from "./ColorLegend";
import { signedScale } from "./colorScales";
import styles from "./drawing.module.css";
import { evenColumns } from "./tiling";

const TILE_PIXELS = 72;
const GAP_PIXELS = 6;

interface Look {
  /** Rows of maps, or of a lone matrix, become columns. */
  transposed?: boolean;
  /** For maps whose rows mean nothing: the width over the height that they should fill. */
  aspect?: number;
  /** Boost faint values, for pictures that show a pattern and have no colour legend. */
  vivid?: boolean;
}

/** The server sends a sprite sheet of feature maps, a pixel apart. Each is enlarged, on its own background. */
function paintTiles(
  canvas: HTMLCanvasElement,
  image: HTMLImageElement,
  sheet: Sheet,
  { transposed, aspect, vivid }: Look,
) {
  const { tiles, columns } = sheet;
  const flipped = transposed && sheet.shape.length === 2;
  const rows = Math.ceil(tiles / columns);
  const [width, height] = [(image.width + 1) / columns - 1, (image.height + 1) / rows - 1];
  const zoom = Math.ceil((tiles === 1 ? 8 * TILE_PIXELS : TILE_PIXELS) / Math.max(width, height));
  const [across, down] = [width * zoom + GAP_PIXELS, height * zoom + GAP_PIXELS];
  const perRow = aspect ? evenColumns(tiles, aspect) : transposed ? rows : columns;
  const wide = perRow * across - GAP_PIXELS;
  const high = (transposed ? columns : Math.ceil(tiles / perRow)) * down - GAP_PIXELS;
  fitCanvas(canvas, flipped ? { width: high, height: wide } : { width: wide, height: high });
  const ctx = canvas.getContext("2d")!;
  ctx.reset();
  if (flipped) ctx.setTransform(0, 1, 1, 0, 0, 0);
  ctx.imageSmoothingEnabled = false;
  ctx.fillStyle = resolveColor("--sunken");
  for (let tile = 0; tile < tiles; tile++) {
    const [row, column] = [Math.floor(tile / columns), tile % columns];
    const [x, y] = transposed ? [row, column] : [tile % perRow, Math.floor(tile / perRow)];
    const place = [x * across, y * down, width * zoom, height * zoom] as const;
    ctx.fillRect(...place);
    for (let coat = 0; coat < (vivid ? 2 : 1); coat++)
      ctx.drawImage(image, column * (width + 1), row * (height + 1), width, height, ...place);
  }
}

export function SheetPicture({
  label,
  sheet,
  transposed,
  aspect,
  vivid,
}: { label: string; sheet: Sheet } & Look) {
  const ref = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  useEffect(() => {
    const canvas = ref.current!;
    void loadPicture(sheet.picture).then((image) =>
      paintTiles(canvas, image, sheet, { transposed, aspect, vivid }),
    );
  }, [sheet, transposed, aspect, vivid, theme]);
  return <canvas ref={ref} className={styles.sheet} role="img" aria-label={label} />;
}

/** What its colours mean, and how much of the tensor it shows. */
export function SheetLegend({ sheet: { scale, shape, tiles } }: { sheet: Sheet }) {
  const maps = shape.slice(0, -2).reduce((product, size) => product * size, 1);
  return (
    <div className="row muted small">
      <ColorLegend scale={signedScale([scale])} />
      {tiles < maps && `${tiles} of ${formatCount(maps)}`}
    </div>
  );
}
