import type { Run, Status } from "@/api/types";
import { Badge, type BadgeTone } from "@/ui/Badge";

const TONES: Record<Status, BadgeTone> = {
  queued: "muted",
  running: "accent",
  paused: "warning",
  stopped: "muted",
  completed: "good",
  failed: "bad",
};

export function StatusBadge({ run }: { run: Run }) {
  return <Badge tone={TONES[run.status]}>{run.diverged ? "diverged" : run.status}</Badge>;
}
