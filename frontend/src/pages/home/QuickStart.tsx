import { useQuery } from "@tanstack/react-query";
import { Play, Timer } from "lucide-react";
import { durationOf } from "@/features/lessons/lessons";
import { problemsOf } from "@/shared/api/errors";
import { lessonsQuery, useStartLesson } from "@/shared/api/experiments";
import { useStartRun } from "@/shared/api/runs";
import type { Environment } from "@/shared/api/types";
import { Problems } from "@/shared/ui/Notice";
import { Thumbnail } from "@/shared/ui/Thumbnail";
import styles from "./QuickStart.module.css";

const ENVIRONMENTS = [
  {
    id: "CartPole-v1",
    family: "classic_control",
    title: "Train CartPole",
    goal: "Balance a pole on a cart.",
    time: "under a minute",
  },
  {
    id: "ALE/Pong-v5",
    family: "atari",
    title: "Train Pong",
    goal: "Beat the Atari from its pixels.",
    time: "5 to 20 minutes",
  },
] as const;

interface QuickStartCardProps extends Pick<Environment, "id" | "family" | "title"> {
  goal: string;
  time: string;
  disabled: boolean;
  onStart: () => void;
}

function QuickStartCard({ id, family, title, goal, time, disabled, onStart }: QuickStartCardProps) {
  return (
    <button type="button" className={`card ${styles.starter}`} disabled={disabled} onClick={onStart}>
      <Thumbnail environment={{ id, family, unavailable: null }} />
      <span className={styles.text}>
        <b>{title}</b>
        <span className="muted">{goal}</span>
        <span className="muted">
          <Timer /> {time}
        </span>
        <Play />
      </span>
    </button>
  );
}

export function QuickStart({ large = false }: { large?: boolean }) {
  const startRun = useStartRun();
  const startLesson = useStartLesson();
  const lesson = useQuery(lessonsQuery).data?.items[0];
  const disabled = startRun.isPending || startLesson.isPending;
  return (
    <>
      <div className={styles.starters} data-large={large}>
        {ENVIRONMENTS.map((environment) => (
          <QuickStartCard
            key={environment.id}
            {...environment}
            disabled={disabled}
            onStart={() => startRun.mutate({ env: environment.id })}
          />
        ))}
        {lesson && (
          <QuickStartCard
            id={lesson.env}
            family="lesson"
            title="Take a lesson"
            goal={lesson.title}
            time={durationOf(lesson)}
            disabled={disabled}
            onStart={() => startLesson.mutate(lesson.id)}
          />
        )}
      </div>
      <Problems problems={problemsOf(startRun.error ?? startLesson.error)} />
    </>
  );
}
