import type { Run, Status } from "@/shared/api/types";
import { Badge, type BadgeTone } from "@/shared/ui/Badge";

export const STATUS_TONES: Record<Status, BadgeTone> = {
  queued: "muted",
  running: "accent",
  paused: "warning",
  stopped: "muted",
  completed: "good",
  failed: "bad",
};

const ACTIVITIES: Record<NonNullable<Run["activity"]>, { tone: BadgeTone; hint: string }> = {
  held: {
    tone: "warning",
    hint: "Held still from the Train view, until it is released or that view is left",
  },
  slowed: { tone: "warning", hint: "Kept to the speed set in the Train view, until that view is left" },
  pausing: { tone: "warning", hint: "Saving itself, to pause" },
  stopping: { tone: "warning", hint: "Saving itself, to stop" },
  scoring: { tone: "accent", hint: "Training is over, and the final score is being worked out" },
};

export function StatusBadge({ run }: { run: Run }) {
  if (run.pruned) return <Badge hint="Its search stopped it early, as it was behind">pruned</Badge>;
  if (run.activity) return <Badge {...ACTIVITIES[run.activity]}>{run.activity}</Badge>;
  return <Badge tone={STATUS_TONES[run.status]}>{run.diverged ? "diverged" : run.status}</Badge>;
}
