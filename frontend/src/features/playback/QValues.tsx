import { Check, Dices } from "lucide-react";
import { useCallback, useRef, type ReactNode } from "react";
import { formatFixed } from "@/shared/lib/format";
import { scrollingList } from "@/shared/lib/scrolling";
import { actionStyle } from "@/shared/lib/theme";
import type { Frame } from "@/shared/stream/frame";
import { PanelTitle } from "@/shared/ui/PanelTitle";
import { barScale } from "./barScale";
import styles from "./QValues.module.css";
import { READABLE_MS, useFrames, type Frames } from "./useFrames";

const HELP =
  "The discounted reward that the agent expects after each action. Bars magnify the gaps between them. A tick marks the chosen action, and dice an exploratory one.";

function barPainter(list: HTMLElement) {
  const scale = barScale();
  const rows = [...list.querySelectorAll("li")].map((row) => ({
    row,
    bar: row.querySelector("i")!,
    value: row.querySelector("data")!,
  }));
  return ({ extras, explored, ...frame }: Frame) => {
    // Under keyboard control, show the Q-values of the state that the user has yet to act in.
    const { q_values, action } = extras?.ahead ? { ...extras.ahead, action: null } : frame;
    const lengths = scale(q_values);
    rows.forEach(({ row, bar, value }, index) => {
      bar.style.transform = `scaleX(${lengths[index] ?? 0})`;
      value.textContent = formatFixed(q_values[index]);
      row.dataset.taken = index !== action ? "" : explored ? "explored" : "chosen";
    });
  };
}

const densityOf = (actions: number) => (actions <= 3 ? "roomy" : actions <= 8 ? "usual" : "crowded");

interface QValuesProps {
  actions: string[];
  frames: Frames;
  /** Shown beside the title: the weights' step, and ε. */
  aside: ReactNode;
}

export function QValues({ actions, frames, aside }: QValuesProps) {
  const list = useRef<HTMLOListElement>(null);
  useFrames(
    frames,
    useCallback(() => barPainter(list.current!), []),
    READABLE_MS,
  );
  return (
    <section className={styles.panel} aria-label="Q-values">
      <header className="row spread">
        <PanelTitle title="Q-values" help={HELP} />
        <div className="row">{aside}</div>
      </header>
      <ol
        ref={list}
        className={styles.bars}
        data-density={densityOf(actions.length)}
        {...scrollingList(actions.length)}
      >
        {actions.map((label, index) => (
          <li key={index} style={actionStyle(index)}>
            <span className="truncate">{label}</span>
            <span className={styles.track}>
              <i />
            </span>
            <data className="figures" />
            <Check className={styles.chosen} />
            <Dices className={styles.explored} />
          </li>
        ))}
      </ol>
    </section>
  );
}
