import { Shuffle } from "lucide-react";
import { useCallback, useEffect, useState } from "react";
import { useDebounce } from "use-debounce";
import { useSeen } from "@/shared/lib/visibility";
import { Button } from "@/shared/ui/Button";
import styles from "./Compare.module.css";
import { Contestant, type Progress } from "./Contestant";
import { Name } from "./Name";
import { Part } from "./Part";
import type { Variant } from "./variants";

const MOST_GAMES = 8;
const REST_MS = 1200;

/** One run of each variant. They start each game together, from the same state. */
export function SideBySide({ variants }: { variants: Variant[] }) {
  const [ref, seen] = useSeen();
  const [start, setStart] = useState(0);
  const [percent, setPercent] = useState(100);
  const [share] = useDebounce(percent / 100, 200);
  const [chosen, setChosen] = useState<number>();

  const seeds = [...new Set(variants.flatMap(({ members }) => members.map(({ seed }) => seed)))];
  const seed = seeds.find((each) => each === chosen) ?? seeds[0];
  // Runs that were ticked need not share a seed, so a variant that never had this one plays another.
  const entrants = variants.slice(0, MOST_GAMES).map((variant) => ({
    variant,
    member: variant.deleted.includes(seed!)
      ? undefined
      : (variant.members.find((member) => member.seed === seed) ?? variant.members[0]),
  }));
  const playing = entrants.flatMap(({ member }) => (member?.step ? member.run_id : []));

  // A change of players or weights has everyone begin again.
  const lineup = [share, seen, ...playing].join();
  const [lined, setLined] = useState(lineup);
  if (lined !== lineup) {
    setLined(lineup);
    setStart(start + 1);
  }

  const [progress, setProgress] = useState<Record<number, { start: number; state: Progress }>>({});
  const report = useCallback(
    (runId: number, state: Progress) => setProgress((all) => ({ ...all, [runId]: { start, state } })),
    [start],
  );
  const states = playing.map((id) => (progress[id]?.start === start ? progress[id].state : undefined));
  const isOver = states.length > 0 && states.every((state) => state === "done");

  useEffect(() => {
    if (!isOver) return;
    const timer = setTimeout(() => setStart((before) => before + 1), REST_MS);
    return () => clearTimeout(timer);
  }, [isOver]);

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
  const cut = variants.length > MOST_GAMES ? ` These are the first ${MOST_GAMES} variants.` : "";
  return (
    <Part
      title="Side by side"
      note={`Every agent starts each game from the same state.${cut}`}
      controls={controls}
    >
      <ul ref={ref} className={styles.games}>
        {entrants.map(({ variant, member }) =>
          member ? (
            <Contestant
              key={member.run_id}
              variant={variant}
              member={member}
              seen={seen}
              start={start}
              share={share}
              goes={states.every(Boolean) && states[playing.indexOf(member.run_id)] === "ready"}
              onProgress={report}
            />
          ) : (
            <li key={variant.label} className="card">
              <span>
                <Name of={variant} />
              </span>
              <p className="muted">Seed {seed} was deleted.</p>
            </li>
          ),
        )}
      </ul>
    </Part>
  );
}
