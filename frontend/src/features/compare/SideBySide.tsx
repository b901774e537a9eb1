import { Shuffle } from "lucide-react";
import { useCallback, useEffect, useState } from "react";
import { useDebounce } from "use-debounce";
import { useVisible } from "@/shared/lib/visibility";
import { Button } from "@/shared/ui/Button";
import styles from "./Compare.module.css";
import { CompareSection } from "./CompareSection";
import { RolloutCard, type RolloutState } from "./RolloutCard";
import { VariantLabel } from "./VariantLabel";
import type { Variant } from "./variants";

const MAX_ROLLOUTS = 8;
const RESTART_DELAY_MS = 1200;

/** One run of each variant. They start each episode together, from the same state. */
export function SideBySide({ variants }: { variants: Variant[] }) {
  const [ref, visible] = useVisible();
  const [start, setStart] = useState(0);
  const [percent, setPercent] = useState(100);
  const [share] = useDebounce(percent / 100, 200);
  const [chosen, setChosen] = useState<number>();

  const seeds = [...new Set(variants.flatMap(({ members }) => members.map(({ seed }) => seed)))];
  const seed = seeds.find((each) => each === chosen) ?? seeds[0];
  // Runs selected in the table need not share a seed, so a variant that never had this one plays another.
  const entries = variants.slice(0, MAX_ROLLOUTS).map((variant) => ({
    variant,
    member: variant.deleted.includes(seed!)
      ? undefined
      : (variant.members.find((member) => member.seed === seed) ?? variant.members[0]),
  }));
  const runIds = entries.flatMap(({ member }) => (member?.step ? member.run_id : []));

  // Restart every rollout when the runs or the checkpoints change.
  const lineup = [share, visible, ...runIds].join();
  const [lastLineup, setLastLineup] = useState(lineup);
  if (lastLineup !== lineup) {
    setLastLineup(lineup);
    setStart(start + 1);
  }

  const [progress, setProgress] = useState<Record<number, { start: number; state: RolloutState }>>({});
  const report = useCallback(
    (runId: number, state: RolloutState) => setProgress((all) => ({ ...all, [runId]: { start, state } })),
    [start],
  );
  const states = runIds.map((id) => (progress[id]?.start === start ? progress[id].state : undefined));
  const allDone = states.length > 0 && states.every((state) => state === "done");

  useEffect(() => {
    if (!allDone) return;
    const timer = setTimeout(() => setStart((before) => before + 1), RESTART_DELAY_MS);
    return () => clearTimeout(timer);
  }, [allDone]);

  const controls = (
    <>
      <label className="row">
        <span className={`muted figures ${styles.share}`}>After {percent}% of training</span>
        <input
          type="range"
          aria-label="Share of training"
          step={5}
          value={percent}
          onChange={(event) => setPercent(Number(event.target.value))}
        />
      </label>
      {variants.some(({ members, deleted }) => members.length + deleted.length > 1) && (
        <select aria-label="Seed" value={seed} onChange={(event) => setChosen(Number(event.target.value))}>
          {seeds.map((each) => (
            <option key={each} value={each}>
              Seed {each}
            </option>
          ))}
        </select>
      )}
      <Button icon={Shuffle} onClick={() => setStart(start + 1)}>
        New start
      </Button>
    </>
  );
  const cut = variants.length > MAX_ROLLOUTS ? ` These are the first ${MAX_ROLLOUTS} variants.` : "";
  return (
    <CompareSection
      title="Side by side"
      note={`Every agent starts each episode from the same state.${cut}`}
      controls={controls}
    >
      <ul ref={ref} className={styles.rollouts}>
        {entries.map(({ variant, member }) =>
          member ? (
            <RolloutCard
              key={member.run_id}
              variant={variant}
              member={member}
              visible={visible}
              start={start}
              share={share}
              playing={states.every(Boolean) && states[runIds.indexOf(member.run_id)] === "ready"}
              onProgress={report}
            />
          ) : (
            <li key={variant.label} className="card">
              <span>
                <VariantLabel of={variant} />
              </span>
              <p className="muted">Seed {seed} was deleted.</p>
            </li>
          ),
        )}
      </ul>
    </CompareSection>
  );
}
