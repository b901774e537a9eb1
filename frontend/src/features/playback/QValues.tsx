import { Check, Dices } from "lucide-react";
import { useCallback, useRef, type ReactNode } from "react";
import type { RunConfig } from "@/shared/api/types";
import { ActionOverview } from "@/shared/drawing/ActionOverview";
import { formatFixed } from "@/shared/lib/format";
import { scrollingList } from "@/shared/lib/scrolling";
import { isLongList, rowsFor, shortlist } from "@/shared/lib/shortlist";
import { actionStyle, seriesColor } from "@/shared/lib/theme";
import type { Frame } from "@/shared/stream/frame";
import { PanelTitle } from "@/shared/ui/PanelTitle";
import { barScale } from "./barScale";
import { choiceOf } from "./choice";
import styles from "./QValues.module.css";
import { Ridges } from "./returns/Ridges";
import { READABLE_MS, useFrames, useSampledFrame, type Frames } from "./useFrames";

const HELP =
  "The discounted reward that the agent expects after each action. Bars magnify the gaps between them. A tick marks the chosen action, and dice an exploratory one.";

const LONG_HELP =
  "Only the best few and the one taken have a row. The strip below holds all of them, in order.";

const RETURNS_HELP =
  "The discounted returns that the agent thinks could follow each action. A wide shape is a gamble, and a narrow one a sure thing. The number is the mean, Q, which the agent chooses by; its small bar magnifies the gaps between actions. A tick marks the chosen action, and dice an exploratory one.";

const HOW_TO_READ = {
  categorical: "The chance of each return. The line is their mean, Q.",
  quantile: "Higher where a return is likelier. The line is the mean, Q.",
};

function barPainter(list: HTMLElement, names: string[]) {
  const scale = barScale();
  const rows = [...list.querySelectorAll("li")].map((row) => ({
    row,
    name: row.querySelector("span")!,
    bar: row.querySelector("i")!,
    value: row.querySelector("data")!,
  }));
  return (frame: Frame) => {
    const { q_values, illegal, action: taken } = choiceOf(frame);
    const lengths = scale(q_values);
    const listed = shortlist(q_values, taken);
    rows.forEach(({ row, name, bar, value }, place) => {
      const action = listed[place]!;
      if (isLongList(names.length)) {
        name.textContent = name.title = names[action]!;
        row.style.setProperty("--action", `var(${seriesColor(action)})`);
      }
      const isIllegal = illegal.includes(action);
      bar.style.transform = `scaleX(${lengths[action] ?? 0})`;
      value.textContent = isIllegal ? "illegal" : formatFixed(q_values[action]);
      row.dataset.illegal = String(isIllegal);
      row.dataset.taken = action !== taken ? "" : frame.explored ? "explored" : "chosen";
    });
  };
}

function Overview({ actions, frames }: Pick<QValuesProps, "actions" | "frames">) {
  const frame = useSampledFrame(frames);
  if (!frame) return null;
  const { q_values, illegal, action } = choiceOf(frame);
  const listed = shortlist(q_values, action);
  return <ActionOverview names={actions} values={q_values} format={formatFixed} {...{ illegal, listed }} />;
}

const densityOf = (actions: number) => (actions <= 3 ? "roomy" : actions <= 8 ? "usual" : "crowded");

interface QValuesProps {
  actions: string[];
  head: RunConfig["head"]["kind"];
  frames: Frames;
  /** Shown beside the title: the weights' step, and ε. */
  aside: ReactNode;
}

export function QValues({ actions, head, frames, aside }: QValuesProps) {
  const list = useRef<HTMLOListElement>(null);
  const isLong = isLongList(actions.length);
  const isScalar = head === "scalar";
  useFrames(
    frames,
    useCallback(() => barPainter(list.current!, actions), [actions]),
    READABLE_MS,
  );
  const help = isScalar ? HELP : RETURNS_HELP;
  const rows = (
    <ol
      ref={list}
      className={isScalar ? styles.bars : `${styles.bars} ${styles.withLanes}`}
      data-density={densityOf(actions.length)}
      data-long={isLong}
      {...(isScalar && scrollingList(actions.length))}
    >
      {actions.slice(0, rowsFor(actions.length)).map((label, index) => (
        <li key={index} style={actionStyle(index)}>
          <span className="truncate">{!isLong && label}</span>
          {!isScalar && <span data-lane />}
          <span className={styles.track}>
            <i />
          </span>
          <data className="figures" />
          <Check className={styles.chosen} />
          <Dices className={styles.explored} />
        </li>
      ))}
    </ol>
  );
  return (
    <section className={styles.panel} aria-label="Q-values">
      <header className="row spread">
        <PanelTitle title={isScalar ? "Q-values" : "Returns"} help={isLong ? `${help} ${LONG_HELP}` : help} />
        <div className="row">{aside}</div>
      </header>
      {isScalar ? (
        rows
      ) : (
        <>
          <Ridges head={head} frames={frames}>
            {rows}
          </Ridges>
          <p className="muted small">{HOW_TO_READ[head]}</p>
        </>
      )}
      {isLong && <Overview actions={actions} frames={frames} />}
    </section>
  );
}
