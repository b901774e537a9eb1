import type { ReactNode } from "react";
import { usePlaybackSource } from "@/features/playback/usePlaybackSource";
import type { Origin, Run } from "@/shared/api/types";
import { formatCount } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { Button } from "@/shared/ui/Button";
import styles from "./inspection.module.css";

interface ViewHeaderProps {
  /** The question that the view answers. */
  title: string;
  origin?: Origin;
  /** The view's controls. */
  children?: ReactNode;
}

export function ViewHeader({ title, origin, children }: ViewHeaderProps) {
  return (
    <header className={`row spread ${styles.header}`}>
      <div className="row">
        <h2>{title}</h2>
        {origin && (
          <Badge tone={origin.checkpoint_id === null ? "accent" : "muted"}>
            <span className="figures">
              {origin.checkpoint_id === null ? "live at" : "checkpoint of"} step {formatCount(origin.step)}
            </span>
          </Badge>
        )}
      </div>
      <div className="row">{children}</div>
    </header>
  );
}

/** Leaves a checkpoint that lacks what a view needs, such as the replay buffer. */
export function BackToLatest({ run }: { run: Run }) {
  const { source, selectCheckpoint } = usePlaybackSource(run);
  if (source.checkpoint === undefined) return null;
  return (
    <Button onClick={() => selectCheckpoint()}>
      {run.status === "running" ? "Go live" : "Use the newest full state"}
    </Button>
  );
}
