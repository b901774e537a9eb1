import type { FrameHeader } from "@/shared/api/types";
import { formatFixed, formatValue } from "@/shared/lib/format";
import { argmax, extentOf, maxAbs, normalize, type Values } from "@/shared/lib/numbers";
import { remInPixels, resolveColor, SERIES_COLORS, seriesColor } from "@/shared/lib/theme";

export const STEPS_SHOWN = 160;

const maxQ = ({ q_values }: FrameHeader) => q_values[argmax(q_values)] ?? null;

/** Draws the latest steps, newest on the right, in lanes: max Q, TD error, reward, and the action taken. */
export function stepsPainter(canvas: HTMLCanvasElement) {
  const ctx = canvas.getContext("2d")!;
  const rem = remInPixels() * devicePixelRatio;
  const font = `${0.85 * rem}px ${getComputedStyle(canvas).fontFamily}`;
  const [text, muted, border, good, bad] = (
    ["--text", "--muted", "--border", "--good", "--bad"] as const
  ).map(resolveColor) as [string, string, string, string, string];
  const actionColors = Array.from({ length: SERIES_COLORS }, (_, action) =>
    resolveColor(seriesColor(action)),
  );

  return (steps: FrameHeader[]) => {
    const { width, height } = canvas;
    const newest = steps.at(-1);
    const slot = width / Math.max(STEPS_SHOWN / 4, steps.length);
    const left = (index: number) => width - (steps.length - index) * slot;
    const labelHeight = 1.5 * rem;
    const plotHeight = height - 4 * labelHeight - 0.9 * rem;
    let top = 0;

    function box(color: string, x: number, y: number, boxWidth: number, boxHeight: number) {
      ctx.fillStyle = color;
      ctx.fillRect(x, y, boxWidth, boxHeight);
    }

    function lane(name: string, reading: string, laneHeight: number, draw: (laneHeight: number) => void) {
      top += labelHeight;
      ctx.fillStyle = muted;
      ctx.textAlign = "left";
      ctx.fillText(name, 0, top - 0.3 * rem);
      ctx.fillStyle = text;
      ctx.textAlign = "right";
      ctx.fillText(reading, width, top - 0.3 * rem);
      steps.forEach((step, index) => step.done && box(border, left(index + 1), top, 0.1 * rem, laneHeight));
      draw(laneHeight);
      top += laneHeight;
    }

    const line = (values: Values) => (laneHeight: number) => {
      const range = extentOf(values);
      ctx.beginPath();
      values.forEach((value, index) => {
        if (value === null) return;
        const y = top + laneHeight * (0.95 - 0.9 * normalize(value, range));
        ctx[steps[index - 1]?.done ? "moveTo" : "lineTo"](left(index + 0.5), y);
      });
      ctx.strokeStyle = text;
      ctx.lineWidth = 0.11 * rem;
      ctx.lineJoin = "round";
      ctx.stroke();
    };

    const signedBars = (values: number[]) => (laneHeight: number) => {
      const middle = top + laneHeight / 2;
      const reach = laneHeight / 2 / (maxAbs(values) || 1);
      box(border, 0, middle, width, 1);
      values.forEach((value, index) =>
        box(value > 0 ? good : bad, left(index), middle, slot * 0.75, -value * reach),
      );
    };

    ctx.clearRect(0, 0, width, height);
    ctx.font = font;
    lane("max Q", formatFixed(newest && maxQ(newest)), plotHeight * 0.5, line(steps.map(maxQ)));
    lane(
      "TD error",
      formatFixed(newest?.td_error),
      plotHeight * 0.32,
      signedBars(steps.map((m) => m.td_error ?? 0)),
    );
    lane("reward", formatValue(newest?.reward), plotHeight * 0.18, signedBars(steps.map((m) => m.reward)));
    lane("action (short when exploring)", "", 0.9 * rem, (laneHeight) =>
      steps.forEach(({ action, explored }, index) => {
        const share = explored ? 0.4 : 1;
        box(
          actionColors[action % SERIES_COLORS]!,
          left(index),
          top + laneHeight,
          slot + 0.5,
          -laneHeight * share,
        );
      }),
    );
  };
}
