import type { ReactNode } from "react";
import { useSource } from "@/features/playback/useSource";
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

/** The way out of a checkpoint that holds too little for a view. */
export function BackToNow({ run }: { run: Run }) {
  const { source, travel } = useSource(run);
  if (source.checkpoint === undefined) return null;
  return (
    <Button onClick={() => travel()}>
      {run.status === "running" ? "Go live" : "Use the newest full state"}
    </Button>
  );
}
