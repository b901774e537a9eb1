import { waitingText } from "@/shared/api/runStatus";
import type { Run } from "@/shared/api/types";
import { Notice } from "@/shared/ui/Notice";

/** Why a run is not training, when that was not the user's doing. */
export function RunNotice({ run }: { run: Run }) {
  if (!run.error) return run.waiting_for && <Notice tone="info">{waitingText(run)}</Notice>;
  const failed = run.status === "failed";
  return (
    <Notice tone={failed ? "bad" : "warning"}>
      {!run.diverged && <b>{failed ? "This run failed: " : `This run is ${run.status}: `}</b>}
      {run.error}
    </Notice>
  );
}
