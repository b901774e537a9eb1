import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { formatTick } from "@/shared/lib/format";
import type { Range, Values } from "@/shared/lib/numbers";
import { remInPixels, resolveColor } from "@/shared/lib/theme";
import { drawAnnotations, type Annotations } from "./annotations";
import { withBaselines } from "./baselines";
import { pickDots, type Dot } from "./dots";
import { valueRange, type Trace } from "./traces";

export interface PlotContent extends Annotations {
  range: Range;
  /** A logarithmic y axis, on which zero is a gap. */
  logarithmic?: boolean;
  /** The values lie between 0 and 1, and the axis shows all of that. */
  isShare?: boolean;
}

export interface PlotHandlers {
  onCursor: (step: number | null) => void;
  onZoom: (range: Range | null) => void;
  /** Makes the dots clickable. */
  onPick?: (dot: Dot) => void;
}

// uPlot's own tick spacings end at 1e32, short of what a diverging float32 reaches.
const TICK_SPACINGS = Array.from({ length: 56 }, (_, index) =>
  [1, 2, 5].map((digit) => Number(`${digit}e${index - 16}`)),
).flat();

const COLUMNS = {
  line: ["mean"],
  marked: ["mean"],
  dots: ["min", "max"],
  band: ["min", "max", "mean"],
} as const;

function styleOf({ look, color }: Trace, rem: number): uPlot.Series[] {
  const stroke = resolveColor(color);
  const line = { stroke, width: rem / 8, points: { show: false } };
  const dot = (size: number, fill: string) => ({
    show: true,
    size: size * rem,
    width: 0,
    fill,
    stroke: fill,
  });
  const edge = { ...line, width: 0 };
  const scatter = { ...edge, paths: () => null, points: dot(0.27, `${stroke}55`) };
  return {
    line: [line],
    marked: [{ ...line, points: dot(0.38, stroke) }],
    dots: [scatter, scatter],
    band: [edge, edge, { ...line, width: rem / 10 }],
  }[look];
}

function bandsOf(traces: Trace[]): uPlot.Band[] {
  let column = 1;
  return traces.flatMap(({ look, color }) => {
    const min = column;
    column += COLUMNS[look].length;
    return look === "band" ? [{ series: [min + 1, min], fill: `${resolveColor(color)}38` }] : [];
  });
}

const exponents = (values: Values) => values.map((value) => (value ? Math.log10(value) : null));

const tableOf = ({ traces, logarithmic }: PlotContent) =>
  uPlot.join(
    traces.map(({ look, series }) => [
      series.step,
      ...COLUMNS[look].map((part) => (logarithmic ? exponents(series[part]) : series[part])),
    ]),
  );

/** A uPlot that fills its host. The traces' looks and colours are fixed; their data may change. */
export class Plot {
  private readonly plot: uPlot;

  constructor(
    host: HTMLElement,
    private content: PlotContent,
    { onCursor, onZoom, onPick }: PlotHandlers,
  ) {
    const rem = remInPixels();
    const font = (scale: number) => `${Math.round(0.8 * rem * scale)}px ${getComputedStyle(host).fontFamily}`;
    const style = {
      font: font(devicePixelRatio),
      rem: rem * devicePixelRatio,
      muted: resolveColor("--muted"),
      faint: resolveColor("--faint"),
      accent: resolveColor("--accent"),
      bad: resolveColor("--bad"),
      surface: resolveColor("--surface"),
    };
    const grid = { stroke: resolveColor("--grid"), width: 1 };
    const axis = { stroke: style.muted, font: font(1), gap: 0.4 * rem, ticks: { show: false }, grid };

    function zoomToSelection(plot: uPlot) {
      const { left, width } = plot.select;
      if (width < 4) return;
      const start = Math.max(0, Math.floor(plot.posToVal(left, "x")));
      onZoom([start, Math.max(start + 10, Math.ceil(plot.posToVal(left + width, "x")))]);
      plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    }

    const options: uPlot.Options = {
      width: host.clientWidth,
      height: host.clientHeight,
      padding: [0.6 * rem, 1.2 * rem, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        drag: { x: true, y: false, setScale: false },
        // Only the cursor is synced. Zoom goes through the URL, so that every chart refetches in detail.
        sync: { key: "step", filters: { pub: (type) => type === "mousemove" || type === "mouseleave" } },
        bind: { dblclick: () => () => (onZoom(null), null) },
      },
      scales: {
        x: { time: false, range: () => this.content.range },
        y: {
          range: (_, low, high) => {
            if (low === null || content.isShare) return [0, 1];
            if (content.logarithmic) return [Math.floor(low), Math.floor(high) + 1];
            const { baselines = [], range, references } = this.content;
            return valueRange(...withBaselines([low, high], baselines, range), references);
          },
        },
      },
      axes: [
        { ...axis, size: 1.7 * rem, space: 4.5 * rem, values: (_, steps) => steps.map(formatTick) },
        {
          ...axis,
          size: 3.7 * rem,
          space: 1.6 * rem,
          incrs: content.logarithmic ? [1, 2, 5, 10, 20, 50] : TICK_SPACINGS,
          values: (_, values) => values.map((value) => formatTick(content.logarithmic ? 10 ** value : value)),
        },
      ],
      series: [{}, ...content.traces.flatMap((trace) => styleOf(trace, rem))],
      bands: bandsOf(content.traces),
      hooks: {
        drawAxes: [(plot) => drawAnnotations(plot, this.content, style)],
        setSelect: [zoomToSelection],
        setCursor: [
          (plot) => {
            const left = plot.cursor.left ?? -1;
            onCursor(left < 0 ? null : Math.round(plot.posToVal(left, "x")));
          },
        ],
      },
    };
    this.plot = new uPlot(options, tableOf(content), host);
    if (onPick) pickDots(this.plot, () => this.content.traces, onPick);
  }

  show(content: PlotContent): void {
    this.content = content;
    this.plot.batch(() => {
      this.plot.setData(tableOf(content), false);
      this.plot.setScale("x", { min: content.range[0], max: content.range[1] });
    });
  }

  destroy(): void {
    this.plot.destroy();
  }
}
