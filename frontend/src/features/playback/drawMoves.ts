import type { FrameHeader } from "@/shared/api/types";
import { formatSteady, formatValue } from "@/shared/lib/format";
import { argmax, extentOf, reachOf, shareOf, type Values } from "@/shared/lib/numbers";
import { remInPixels, resolveColor, seriesColor } from "@/shared/lib/theme";

export const MOVES_SHOWN = 160;

const maxQ = ({ q_values }: FrameHeader) => q_values[argmax(q_values)] ?? null;

/** Draws the latest moves, newest on the right, in lanes: max Q, TD error, reward, and the action taken. */
export function movesPainter(canvas: HTMLCanvasElement, actionCount: number) {
  const pen = canvas.getContext("2d")!;
  const rem = remInPixels() * devicePixelRatio;
  const font = `${0.85 * rem}px ${getComputedStyle(canvas).fontFamily}`;
  const [text, muted, border, good, bad] = (
    ["--text", "--muted", "--border", "--good", "--bad"] as const
  ).map(resolveColor) as [string, string, string, string, string];
  const actionColors = Array.from({ length: actionCount }, (_, action) => resolveColor(seriesColor(action)));

  return (moves: FrameHeader[]) => {
    const { width, height } = canvas;
    const newest = moves.at(-1);
    const slot = width / Math.max(MOVES_SHOWN / 4, moves.length);
    const left = (index: number) => width - (moves.length - index) * slot;
    const labelHeight = 1.5 * rem;
    const plotHeight = height - 4 * labelHeight - 0.9 * rem;
    let top = 0;

    function box(color: string, x: number, y: number, boxWidth: number, boxHeight: number) {
      pen.fillStyle = color;
      pen.fillRect(x, y, boxWidth, boxHeight);
    }

    function lane(name: string, reading: string, laneHeight: number, draw: (laneHeight: number) => void) {
      top += labelHeight;
      pen.fillStyle = muted;
      pen.textAlign = "left";
      pen.fillText(name, 0, top - 0.3 * rem);
      pen.fillStyle = text;
      pen.textAlign = "right";
      pen.fillText(reading, width, top - 0.3 * rem);
      moves.forEach((move, index) => move.done && box(border, left(index + 1), top, 0.1 * rem, laneHeight));
      draw(laneHeight);
      top += laneHeight;
    }

    const line = (values: Values) => (laneHeight: number) => {
      const range = extentOf(values);
      pen.beginPath();
      values.forEach((value, index) => {
        if (value === null) return;
        const y = top + laneHeight * (0.95 - 0.9 * shareOf(value, range));
        pen[moves[index - 1]?.done ? "moveTo" : "lineTo"](left(index + 0.5), y);
      });
      pen.strokeStyle = text;
      pen.lineWidth = 0.11 * rem;
      pen.lineJoin = "round";
      pen.stroke();
    };

    const signedBars = (values: number[]) => (laneHeight: number) => {
      const middle = top + laneHeight / 2;
      const reach = laneHeight / 2 / (reachOf(values) || 1);
      box(border, 0, middle, width, 1);
      values.forEach((value, index) =>
        box(value > 0 ? good : bad, left(index), middle, slot * 0.75, -value * reach),
      );
    };

    pen.clearRect(0, 0, width, height);
    pen.font = font;
    lane("max Q", formatSteady(newest && maxQ(newest)), plotHeight * 0.5, line(moves.map(maxQ)));
    lane(
      "TD error",
      formatSteady(newest?.td_error),
      plotHeight * 0.32,
      signedBars(moves.map((m) => m.td_error ?? 0)),
    );
    lane("reward", formatValue(newest?.reward), plotHeight * 0.18, signedBars(moves.map((m) => m.reward)));
    lane("action (short when exploring)", "", 0.9 * rem, (laneHeight) =>
      moves.forEach(({ action, explored }, index) => {
        const share = explored ? 0.4 : 1;
        box(actionColors[action] ?? muted, left(index), top + laneHeight, slot + 0.5, -laneHeight * share);
      }),
    );
  };
}
