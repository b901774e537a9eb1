import { scaleLinear } from "@visx/scale";
import { sortBy } from "lodash-es";
import type { Mass } from "@/shared/lib/distributions";
import { formatPercent, formatTick } from "@/shared/lib/format";
import type { Range } from "@/shared/lib/numbers";
import { remInPixels, resolveColor, SERIES_COLORS, seriesColor } from "@/shared/lib/theme";

/** Where a ridge is drawn, in CSS pixels from the canvas's corner. */
export interface Lane {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** One action's distribution of returns. */
export interface Ridge {
  action: number;
  mean: number | null;
  masses: Mass[];
  /** For quantiles: their density, in equal bins across the axis. Atoms are drawn as they are. */
  bins?: number[];
  /** From 0 to 1, which is the chosen action. */
  emphasis: number;
}

export interface RidgeScene {
  ridges: Ridge[];
  range: Range;
  /** The probability that fills a lane. */
  peak: number;
  /** The distance between atoms. */
  spacing: number;
}

const withAlpha = (color: string, alpha: number) =>
  color +
  Math.round(255 * alpha)
    .toString(16)
    .padStart(2, "0");

/** Draws each ridge in its own lane, or all in the only one, over an axis that they share. */
export function ridgePainter(canvas: HTMLCanvasElement, lanes: Lane[]) {
  const ctx = canvas.getContext("2d")!;
  const rem = remInPixels();
  const font = `${0.82 * rem}px ${getComputedStyle(canvas).fontFamily}`;
  const [text, muted, border, grid, surface] = (
    ["--text", "--muted", "--border", "--grid", "--surface"] as const
  ).map(resolveColor) as [string, string, string, string, string];
  const colors = Array.from({ length: SERIES_COLORS }, (_, action) => resolveColor(seriesColor(action)));
  const { left, right, bottom: floor } = lanes.at(-1)!;
  const x = scaleLinear<number>({ range: [left, right] });
  const isOverlaid = lanes.length === 1;

  function box(color: string, boxLeft: number, top: number, width: number, height: number) {
    ctx.fillStyle = color;
    ctx.fillRect(boxLeft, top, width, height);
  }

  /** As many as leave a gap between their labels. */
  function roomyTicks(count = Math.ceil((right - left) / (3.5 * rem))): number[] {
    const ticks = x.ticks(count);
    const widest = Math.max(...ticks.map((tick) => ctx.measureText(formatTick(tick)).width));
    const isCrowded = ticks.length > 2 && x(ticks[1]!) - x(ticks[0]!) < widest + 0.8 * rem;
    return isCrowded ? roomyTicks(count - 1) : ticks;
  }

  function drawAxis() {
    Object.assign(ctx, { font, textAlign: "center", textBaseline: "top" });
    for (const tick of roomyTicks()) {
      const [label, at] = [formatTick(tick), x(tick)];
      for (const { top, bottom } of lanes) box(tick === 0 ? border : grid, at - 0.5, top, 1, bottom - top);
      box(muted, at - 0.5, floor, 1, 0.3 * rem);
      const half = ctx.measureText(label).width / 2;
      if (at > half && at + half < canvas.clientWidth) ctx.fillText(label, at, floor + 0.5 * rem);
    }
    for (const { bottom } of lanes) box(border, left, bottom, right - left, 1);
  }

  function drawShape({ action, masses, bins, emphasis }: Ridge, lane: Lane, { peak, spacing }: RidgeScene) {
    const { top, bottom } = lane;
    const color = colors[action % SERIES_COLORS]!;
    const heightOf = (probability: number) => 0.94 * (bottom - top) * Math.min(1, probability / peak);
    const strength = (bins ? 0.3 : 0.5) + 0.5 * emphasis;
    const fill = ctx.createLinearGradient(0, top, 0, bottom);
    fill.addColorStop(0, withAlpha(color, strength));
    fill.addColorStop(1, withAlpha(color, strength * (bins ? 0.45 : 0.8)));
    ctx.fillStyle = fill;
    ctx.beginPath();
    if (!bins) {
      const slot = x(spacing) - x(0);
      // Gaps between thin columns would beat against the pixels.
      const gap = slot * devicePixelRatio < 5 ? 0 : Math.max(1, 0.14 * slot);
      const [width, corner] = [slot - gap, Math.min(2 * gap, 0.25 * rem)];
      for (const { value, probability } of masses) {
        const height = heightOf(probability);
        ctx.roundRect(x(value) - width / 2, bottom - height, width, height, [corner, corner, 0, 0]);
      }
      return ctx.fill();
    }
    bins.forEach((mass, bin) =>
      ctx.lineTo(left + ((right - left) * (bin + 0.5)) / bins.length, bottom - heightOf(mass)),
    );
    Object.assign(ctx, { strokeStyle: color, lineWidth: (0.08 + 0.07 * emphasis) * rem, lineJoin: "round" });
    ctx.stroke();
    ctx.lineTo(right, bottom);
    ctx.lineTo(left, bottom);
    ctx.fill();
    if (bottom - top > 3 * rem && !isOverlaid)
      for (const { value } of masses) box(color, x(value) - 0.5, bottom - 0.4 * rem, 1, 0.4 * rem);
  }

  /** A column that was cut short gets a break, and its probability in figures. */
  function labelSpikes(
    { masses, bins, emphasis }: Ridge,
    { top, bottom }: Lane,
    { peak, spacing }: RidgeScene,
  ) {
    const spikes = bins ? [] : masses.filter(({ probability }) => probability > 1.02 * peak);
    const half = (x(spacing) - x(0)) / 2;
    spikes.forEach(({ value, probability }, index) => {
      box(surface, x(value) - half, top + 0.25 * (bottom - top), 2 * half, 0.15 * rem);
      if (isOverlaid && emphasis < 0.5) return;
      const isLeft = spikes.length > 1 ? index === 0 : x(value) > (left + right) / 2;
      Object.assign(ctx, { fillStyle: text, textAlign: isLeft ? "right" : "left" });
      ctx.fillText(
        formatPercent(probability),
        x(value) + (isLeft ? -1 : 1) * (half + 0.2 * rem),
        top + 0.2 * rem,
      );
    });
  }

  function drawMean({ action, mean, emphasis }: Ridge, { top, bottom }: Lane) {
    if (mean === null) return;
    const radius = Math.min(0.3 * rem, (bottom - top) / 6);
    const width = (0.07 + 0.07 * emphasis) * rem;
    box(
      withAlpha(text, isOverlaid ? emphasis : 0.5 + 0.5 * emphasis),
      x(mean) - width / 2,
      top,
      width,
      bottom - top,
    );
    ctx.beginPath();
    ctx.arc(x(mean), bottom, radius, 0, 2 * Math.PI);
    Object.assign(ctx, {
      fillStyle: colors[action % SERIES_COLORS],
      strokeStyle: surface,
      lineWidth: radius / 1.5,
    });
    ctx.stroke();
    ctx.fill();
  }

  return (scene: RidgeScene) => {
    ctx.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    ctx.clearRect(0, 0, canvas.width, canvas.height);
    x.domain(scene.range);
    drawAxis();
    const placed = scene.ridges.map((ridge, place) => ({ ridge, lane: lanes[place] ?? lanes[0]! }));
    // The chosen action is drawn last, so that it is on top where they share a lane.
    const ordered = sortBy(placed, ({ ridge }) => ridge.emphasis);
    ctx.save();
    ctx.beginPath();
    ctx.rect(left, 0, right - left, canvas.height);
    ctx.clip();
    for (const { ridge, lane } of ordered) drawShape(ridge, lane, scene);
    for (const { ridge, lane } of ordered) drawMean(ridge, lane);
    ctx.restore();
    for (const { ridge, lane } of ordered) labelSpikes(ridge, lane, scene);
  };
}
