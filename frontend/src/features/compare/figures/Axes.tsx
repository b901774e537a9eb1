import type { Scale } from "./scales";

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
  rem: number;
}

/** The plotting area of a figure of this size, with room for tick labels and a title below. */
export const boxOf = (width: number, height: number, rem: number, left = 4): Box => ({
  left: left * rem,
  right: width - 1.4 * rem,
  top: 0.6 * rem,
  bottom: height - 2.9 * rem,
  rem,
});

export function Axes({ box, x, y, title }: { box: Box; x: Scale; y?: Scale; title: string }) {
  const { left, right, top, bottom, rem } = box;
  return (
    <g fill="var(--muted)" textAnchor="middle">
      {x.ticks.map(({ place, text }) => (
        <g key={place}>
          <path d={`M${place},${top}V${bottom}`} stroke="var(--grid)" />
          <text x={place} y={bottom + 1.15 * rem}>
            {text}
          </text>
        </g>
      ))}
      {y?.ticks.map(({ place, text }) => (
        <g key={place}>
          <path d={`M${left},${place}H${right}`} stroke="var(--grid)" />
          <text x={left - 0.45 * rem} y={place} dy="0.35em" textAnchor="end">
            {text}
          </text>
        </g>
      ))}
      <text x={(left + right) / 2} y={bottom + 2.3 * rem}>
        {title}
      </text>
    </g>
  );
}
