import { mean as average } from "lodash-es";
import { spacingOf, type Mass } from "@/shared/lib/distributions";
import { formatPrecise } from "@/shared/lib/format";
import { seriesColor } from "@/shared/lib/theme";
import type { Scales } from "./ReturnsPlot";

export const COLORS = {
  target: "var(--good)",
  neutral: "var(--text)",
  positive: "var(--positive)",
  negative: "var(--negative)",
};

export const actionColor = (action: number) => `var(${seriesColor(action)})`;

interface MarkProps {
  scales: Scales;
  masses: Mass[];
  color: string;
}

const Reading = ({ value, probability }: Mass) => (
  <title>{`${formatPrecise(probability)} at ${formatPrecise(value)}`}</title>
);

/** A column at each of some evenly spaced values. Without a colour, its sign gives it one. */
export function Columns(props: Omit<MarkProps, "color"> & { color?: string; isOutline?: boolean }) {
  const { scales, masses, color, isOutline } = props;
  const { x, y, rem } = scales;
  const width = Math.max(1, 0.82 * (x(spacingOf(masses)) - x(0)));
  const look = isOutline ? { fill: "none", stroke: color, strokeWidth: rem / 9 } : { opacity: 0.7 };
  return masses.map((mass, index) => (
    <rect
      key={index}
      x={x(mass.value) - width / 2}
      y={y(Math.max(0, mass.probability))}
      width={width}
      height={Math.abs(y(mass.probability) - y(0))}
      rx={Math.min(width, rem) / 6}
      fill={color ?? (mass.probability < 0 ? COLORS.negative : COLORS.positive)}
      {...look}
    >
      <Reading {...mass} />
    </rect>
  ));
}

/** Probabilities at values that lie anywhere. */
export function Stems({ scales: { x, y, rem }, masses, color }: MarkProps) {
  return masses.map((mass, index) => (
    <g
      key={index}
      transform={`translate(${x(mass.value)} ${y(mass.probability)})`}
      fill={color}
      stroke={color}
    >
      <line y2={y(0) - y(mass.probability)} />
      <circle r={rem / 8} />
      <Reading {...mass} />
    </g>
  ));
}

/** A density in equal bins across the plot, over a tick for each of its quantiles. */
export function Density({ scales: { x, y, rem }, masses, color, bins }: MarkProps & { bins: number[] }) {
  const [left = 0, right = 0] = x.range();
  const points = bins.map((mass, bin) =>
    [left + ((right - left) * (bin + 0.5)) / bins.length, y(mass)].join(),
  );
  return (
    <g stroke={color}>
      <polygon
        points={`${left},${y(0)} ${points.join(" ")} ${right},${y(0)}`}
        fill={color}
        stroke="none"
        opacity={0.3}
      />
      <polyline points={points.join(" ")} fill="none" strokeWidth={rem / 9} />
      <path d={masses.map(({ value }) => `M${x(value)} ${y(0)}v${-0.5 * rem}`).join("")} />
    </g>
  );
}

export function Mean({
  scales: { x, y, rem },
  name,
  value,
}: {
  scales: Scales;
  name: string;
  value: number;
}) {
  const [bottom = 0, top = 0] = y.range();
  const side = x(value) > average(x.range()) ? -1 : 1;
  return (
    <g transform={`translate(${x(value)} ${top})`}>
      <line y2={bottom - top} stroke="var(--text)" strokeWidth={rem / 10} strokeDasharray={rem / 4} />
      <text
        x={0.45 * rem * side}
        y={0.5 * rem}
        textAnchor={side < 0 ? "end" : "start"}
        fontSize={0.9 * rem}
        fontWeight={600}
        fill="var(--text)"
        stroke="var(--surface)"
        strokeWidth={rem / 3}
        strokeLinejoin="round"
        paintOrder="stroke"
      >
        {name} {formatPrecise(value)}
      </text>
    </g>
  );
}
