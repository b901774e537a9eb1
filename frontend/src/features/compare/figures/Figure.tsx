import { useParentSize } from "@visx/responsive";
import { Download } from "lucide-react";
import { useRef, type ComponentProps, type ReactNode } from "react";
import type { SeriesStyle } from "@/features/compare/variants";
import { saveFile } from "@/shared/lib/saveFile";
import { scrollingList } from "@/shared/lib/scrolling";
import { remInPixels } from "@/shared/lib/theme";
import { PanelTitle } from "@/shared/ui/PanelTitle";
import { toCsv, type Row } from "./csv";
import styles from "./Figure.module.css";
import { toPng, toSvg } from "./saving";

interface Size {
  width: number;
  height: number;
  rem: number;
}

export function Swatch({ color, dash }: Omit<SeriesStyle, "label">) {
  return (
    <svg className={styles.swatch} viewBox="0 0 18 4" aria-hidden>
      <path d="M0,2H18" stroke={`var(${color})`} strokeWidth={4} strokeDasharray={dash} />
    </svg>
  );
}

interface FigureProps {
  about: ComponentProps<typeof PanelTitle>;
  /** In rem. */
  height: number;
  legend?: (SeriesStyle & { reading?: ReactNode })[];
  rows: () => Row[];
  /** Shown in place of the drawing. */
  placeholder?: string;
  children: (size: Size) => ReactNode;
}

/** A drawing that fills its card's width, and can be saved as a picture or as its data. */
export function Figure({ about, height, legend = [], rows, placeholder, children }: FigureProps) {
  const drawing = useRef<SVGSVGElement>(null);
  const { parentRef, ...measured } = useParentSize({ debounceTime: 0 });
  const size = { ...measured, rem: remInPixels() };

  async function save(format: string) {
    const title = about.unit ? `${about.title} (${about.unit})` : about.title;
    const svg = toSvg(drawing.current!, title, legend);
    const file = format === "csv" ? new Blob([toCsv(rows())]) : format === "png" ? await toPng(svg) : svg;
    const name = about.title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
    saveFile(file, `${name}.${format}`);
  }

  return (
    <figure className={`card ${styles.figure}`} aria-label={about.title}>
      <header>
        <PanelTitle {...about} />
        <div className={styles.saving} role="group" aria-label="Save as">
          <Download />
          {["png", "svg", "csv"].map((format) => (
            <button
              key={format}
              type="button"
              disabled={Boolean(placeholder)}
              onClick={() => void save(format)}
            >
              {format.toUpperCase()}
            </button>
          ))}
        </div>
      </header>
      <ul className="small figures" {...scrollingList(legend.length)}>
        {legend.map(({ label, reading, ...look }, index) => (
          <li key={index}>
            <Swatch {...look} /> {label} {reading}
          </li>
        ))}
      </ul>
      <div ref={parentRef} className={styles.body} style={{ minHeight: `${height}rem` }}>
        {placeholder ? (
          <p>{placeholder}</p>
        ) : (
          size.width > 0 && (
            <svg ref={drawing} viewBox={`0 0 ${size.width} ${size.height}`} fontSize={0.82 * size.rem}>
              {children(size)}
            </svg>
          )
        )}
      </div>
    </figure>
  );
}
