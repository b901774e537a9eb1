import type { RunCommand } from "./runs";
import type { Run, Status } from "./types";

export const STATUSES: Status[] = ["running", "queued", "paused", "stopped", "completed", "failed"];
const ACTIVE: Status[] = ["running", "queued", "paused"];

export const isActive = (run: Run) => ACTIVE.includes(run.status);
const isHalting = ({ activity }: Run) => activity === "pausing" || activity === "stopping";

export function accepts(run: Run, command: RunCommand): boolean {
  if (run.watched) return false; // only its own script controls it
  switch (command) {
    case "pause":
      return (run.status === "running" || run.status === "queued") && !isHalting(run);
    case "resume":
      if (run.pruned) return false;
      return (
        run.status === "paused" || run.status === "stopped" || (run.status === "failed" && !run.diverged)
      );
    case "stop":
      return isActive(run) && run.activity !== "stopping";
    case "run-next":
      return run.status === "queued" && (run.queue_position ?? 1) > 1;
  }
}

export const waitingText = (run: Run) => `Waiting for ${run.waiting_for ?? "its turn"}…`;
