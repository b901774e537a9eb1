import { Dices, MoveLeft } from "lucide-react";
import { useCallback, useRef, type CSSProperties } from "react";
import { formatSteady } from "@/lib/format";
import { seriesColor } from "@/lib/theme";
import type { Frame } from "@/stream/frame";
import { PanelTitle } from "@/ui/PanelTitle";
import { barScale } from "./barScale";
import styles from "./QValues.module.css";
import { useFrames, type Frames } from "./usePlayback";

const HELP =
  "The discounted reward that the agent expects after each move. Bars magnify the gaps between them. An arrow marks a chosen move, and dice an exploratory one.";

function barPainter(list: HTMLElement) {
  const scale = barScale();
  const rows = [...list.querySelectorAll("li")].map((row) => ({
    row,
    bar: row.querySelector("i")!,
    figure: row.querySelector("data")!,
  }));
  return ({ q_values, action, explored }: Frame) => {
    const lengths = scale(q_values);
    rows.forEach(({ row, bar, figure }, index) => {
      bar.style.transform = `scaleX(${lengths[index] ?? 0})`;
      figure.textContent = formatSteady(q_values[index]);
      row.dataset.move = index !== action ? "" : explored ? "explored" : "chosen";
    });
  };
}

export function QValues({ actions, frames }: { actions: string[]; frames: Frames }) {
  const list = useRef<HTMLOListElement>(null);
  useFrames(
    frames,
    useCallback(() => barPainter(list.current!), []),
  );
  return (
    <section className={styles.panel} aria-label="Q-values">
      <header className="row spread">
        <PanelTitle title="Q-values" help={HELP} />
        <span className={`row muted small ${styles.key}`}>
          <MoveLeft /> chosen <Dices /> exploring
        </span>
      </header>
      <ol ref={list} className={styles.bars} data-crowded={actions.length > 8}>
        {actions.map((label, index) => (
          <li key={index} style={{ "--action": `var(${seriesColor(index)})` } as CSSProperties}>
            <span className="truncate">{label}</span>
            <span className={styles.track}>
              <i />
            </span>
            <data className="figures" />
            <MoveLeft className={styles.chosen} />
            <Dices className={styles.explored} />
          </li>
        ))}
      </ol>
    </section>
  );
}
