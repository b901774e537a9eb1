import type { ComponentProps } from "react";
import { formatInterval, type SeriesStyle } from "@/features/compare/variants";
import type { Estimate } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { Axes, boxOf } from "./Axes";
import type { Row } from "./csv";
import { Figure } from "./Figure";
import { makeScale, paddedExtent } from "./scales";

interface IntervalRow extends SeriesStyle {
  estimate: Estimate | null;
  /** The single values behind the estimate. A marked one is drawn hollow. */
  dots?: { value: number; title: string; marked: boolean }[];
}

interface IntervalChartProps {
  about: ComponentProps<typeof Figure>["about"];
  axis: string;
  items: IntervalRow[];
  rows?: () => Row[];
}

const ROW_HEIGHT = 3.3;

/** A row for each estimate: a tick inside its interval, over the values that it came from. */
export function IntervalChart({ about, axis, items, rows }: IntervalChartProps) {
  const plainRows = () =>
    items.map(({ label, estimate }) => ({
      variant: label,
      value: estimate?.value,
      low: estimate?.interval?.[0],
      high: estimate?.interval?.[1],
    }));
  const values = items.flatMap(({ estimate, dots = [] }) => [
    estimate?.value,
    ...(estimate?.interval ?? []),
    ...dots.map(({ value }) => value),
  ]);
  return (
    <Figure
      about={about}
      height={items.length * ROW_HEIGHT + 3.6}
      rows={rows ?? plainRows}
      placeholder={items.some(({ estimate }) => estimate) ? undefined : "A run is scored when it ends."}
    >
      {({ width, height, rem }) => {
        const box = boxOf(width, height, rem, 1.1);
        const x = makeScale(paddedExtent(values), [box.left, box.right]);
        const pitch = (box.bottom - box.top) / items.length;
        return (
          <>
            <Axes box={box} x={x} title={axis} />
            {items.map(({ label, color, estimate, dots = [] }, row) => {
              const middle = box.top + (row + 0.5) * pitch + 0.55 * rem;
              const [low, high] = (estimate?.interval ?? []).map((edge) => x(edge));
              const range = estimate?.interval ? ` (${formatInterval(estimate.interval)})` : "";
              const reading = formatValue(estimate?.value) + range;
              const room = Math.max(
                4,
                Math.floor((box.right - box.left) / (0.46 * rem)) - reading.length - 2,
              );
              return (
                <g key={label} fill={`var(${color})`} stroke={`var(${color})`}>
                  <g fill="var(--text)" stroke="none" transform={`translate(0,${middle - 1.05 * rem})`}>
                    <text x={box.left}>{label.length > room ? `${label.slice(0, room)}…` : label}</text>
                    <text x={box.right} textAnchor="end" fill="var(--muted)">
                      {reading}
                    </text>
                  </g>
                  {low !== undefined && (
                    <path d={`M${low},${middle}H${high}`} strokeWidth={1.05 * rem} strokeOpacity={0.22} />
                  )}
                  {dots.map(({ value, title, marked }, index) => (
                    <circle
                      key={title}
                      cx={x(value)}
                      cy={middle + (((index + 0.5) / dots.length) * 2 - 1) * 0.36 * rem}
                      r={0.17 * rem}
                      fillOpacity={marked ? 0 : 0.85}
                    >
                      <title>{title}</title>
                    </circle>
                  ))}
                  {estimate && (
                    <path
                      d={`M${x(estimate.value)},${middle - 0.7 * rem}v${1.4 * rem}`}
                      strokeWidth={rem / 6}
                    />
                  )}
                </g>
              );
            })}
          </>
        );
      }}
    </Figure>
  );
}
