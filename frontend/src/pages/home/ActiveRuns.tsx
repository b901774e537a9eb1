import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { Screen } from "@/features/playback/Screen";
import { usePlayback } from "@/features/playback/usePlayback";
import { RunStats } from "@/features/runs/RunStats";
import { StatusBadge } from "@/features/runs/StatusBadge";
import { runsQuery, seriesQuery } from "@/shared/api/runs";
import type { Run } from "@/shared/api/types";
import { defaultView } from "@/shared/api/watched";
import { formatValue } from "@/shared/lib/format";
import { useVisible } from "@/shared/lib/visibility";
import styles from "./Runs.module.css";
import { Sparkline } from "./Sparkline";

const MAX_CARDS = 8;

function RunCard({ run }: { run: Run }) {
  const [ref, visible] = useVisible();
  const playback = usePlayback(run.id, { view: defaultView(run), fps: 15 }, visible);
  const { data: scores } = useQuery({
    ...seriesQuery(run.id, "episode_return", { points: 60 }),
    enabled: visible,
    refetchInterval: 3000,
  });
  return (
    <li ref={ref}>
      <Link href={`/runs/${run.id}`} className={`card ${styles.card}`}>
        <Screen run={run} playback={playback} />
        <div className="padded stack">
          <header>
            <h3 className="truncate" title={run.name}>
              {run.name}
            </h3>
            <StatusBadge run={run} />
          </header>
          <div className={styles.score}>
            <Sparkline values={scores?.mean ?? []} />
            <span className="muted small">
              <b className="figures">{formatValue(run.recent_return)}</b> score
            </span>
          </div>
          <RunStats run={run} />
        </div>
      </Link>
    </li>
  );
}

/** A live card for each run that is training, but for the one already featured. */
export function ActiveRuns({ except }: { except: number }) {
  const { data } = useQuery(runsQuery({ status: ["running"], limit: MAX_CARDS + 1 }));
  const runs = data?.items.filter(({ id }) => id !== except).slice(0, MAX_CARDS);
  if (!runs?.length) return null;
  return (
    <section className={`stack ${styles.section}`} aria-label="Also training">
      <h2>Also training</h2>
      <ul className={styles.cards}>
        {runs.map((run) => (
          <RunCard key={run.id} run={run} />
        ))}
      </ul>
    </section>
  );
}
