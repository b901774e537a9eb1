import { AxisBottom, AxisLeft } from "@visx/axis";
import { GridColumns } from "@visx/grid";
import { useParentSize } from "@visx/responsive";
import { scaleLinear } from "@visx/scale";
import { useId, type ReactNode } from "react";
import { Captioned } from "@/features/inspection/update/PseudocodeLine";
import { formatTick } from "@/shared/lib/format";
import type { Range } from "@/shared/lib/numbers";
import { remInPixels } from "@/shared/lib/theme";
import styles from "./ReturnsPlot.module.css";

type Scale = ReturnType<typeof scaleLinear<number>>;

export interface Scales {
  x: Scale;
  y: Scale;
  rem: number;
}

interface ReturnsPlotProps {
  title: string;
  /** The colour of each thing that is drawn, by name. */
  legend?: Record<string, string>;
  returns: Range;
  /** Of the vertical axis, which has no labels without a `unit`. */
  heights: Range;
  unit?: string;
  tall?: boolean;
  children: (scales: Scales) => ReactNode;
}

/** A plot along returns. All have the same margins, so those that share a range line up. */
export function ReturnsPlot({
  title,
  legend = {},
  returns,
  heights,
  unit,
  tall,
  children,
}: ReturnsPlotProps) {
  const { parentRef, width, height } = useParentSize({ debounceTime: 50 });
  const clip = useId();
  const rem = remInPixels();
  const [left, right, top, bottom] = [4.9 * rem, width - rem, 0.6 * rem, height - 1.6 * rem];
  const x = scaleLinear<number>({ domain: returns, range: [left, right] });
  const y = scaleLinear<number>({ domain: heights, range: [bottom, top] });
  const text = { fill: "var(--muted)", fontFamily: "inherit", fontSize: 0.82 * rem };
  const axis = {
    hideAxisLine: true,
    hideTicks: true,
    tickLength: rem / 4,
    tickLabelProps: text,
    tickFormat: (value: unknown) => formatTick(Number(value)),
  };
  const across = { scale: x, numTicks: Math.max(3, (right - left) / (6 * rem)) };
  const heading = (
    <span className={styles.heading}>
      {title}
      {Object.entries(legend).map(([name, color]) => (
        <span key={name}>
          <i style={{ background: color }} /> {name}
        </span>
      ))}
    </span>
  );
  return (
    <Captioned title={heading} wide>
      <div ref={parentRef} className={styles.plot} data-tall={tall}>
        {width > 0 && (
          <svg role="img" aria-label={title} className="figures">
            <clipPath id={clip}>
              <rect x={left} width={Math.max(0, right - left)} height={height} />
            </clipPath>
            <GridColumns {...across} top={top} height={bottom - top} stroke="var(--grid)" />
            <line x1={left} x2={right} y1={y(0)} y2={y(0)} stroke="var(--border)" />
            <AxisBottom {...across} {...axis} top={bottom} />
            {unit && <AxisLeft {...axis} scale={y} left={left} numTicks={tall || heights[0] < 0 ? 4 : 3} />}
            {unit && (
              <text
                {...text}
                textAnchor="middle"
                transform={`translate(${0.7 * rem} ${(top + bottom) / 2}) rotate(-90)`}
              >
                {unit}
              </text>
            )}
            <g clipPath={`url(#${clip})`}>{children({ x, y, rem })}</g>
          </svg>
        )}
      </div>
    </Captioned>
  );
}
