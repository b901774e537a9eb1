import { Play, Timer } from "lucide-react";
import { problemsOf } from "@/api/errors";
import { useStartRun } from "@/api/runs";
import { Problems } from "@/ui/Notice";
import { Thumbnail } from "@/ui/Thumbnail";
import styles from "./Starters.module.css";

const STARTERS = [
  {
    id: "CartPole-v1",
    family: "classic_control",
    title: "CartPole",
    goal: "Balance a pole on a cart.",
    time: "about 10 seconds",
  },
  {
    id: "ALE/Pong-v5",
    family: "atari",
    title: "Pong",
    goal: "Beat the Atari from its pixels.",
    time: "about 5 minutes",
  },
  {
    id: "FrozenLake-v1",
    family: "toy_text",
    title: "FrozenLake",
    goal: "Cross the slippery ice.",
    time: "about 10 seconds",
  },
] as const;

export function Starters({ large = false }: { large?: boolean }) {
  const start = useStartRun();
  return (
    <>
      <div className={styles.starters} data-large={large}>
        {STARTERS.map(({ id, family, title, goal, time }) => (
          <button
            key={id}
            type="button"
            className={`card ${styles.starter}`}
            disabled={start.isPending}
            onClick={() => start.mutate({ env: id })}
          >
            <Thumbnail environment={{ id, family, unavailable: null }} />
            <span className={styles.text}>
              <b>Train {title}</b>
              <span className="muted">{goal}</span>
              <span className="muted">
                <Timer /> {time}
              </span>
              <Play />
            </span>
          </button>
        ))}
      </div>
      <Problems problems={problemsOf(start.error)} />
    </>
  );
}
