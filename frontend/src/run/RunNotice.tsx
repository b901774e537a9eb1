import type { Run } from "@/api/types";
import { Notice } from "@/ui/Notice";

/** Why a run is not training, when that was not the user's doing. */
export function RunNotice({ run }: { run: Run }) {
  const reason = run.error ?? run.waiting_for;
  if (!reason) return null;
  return (
    <Notice tone={run.status === "failed" ? "bad" : run.error ? "warning" : "info"}>
      {!run.diverged && (
        <b>{run.status === "failed" ? "This run failed: " : `This run is ${run.status}: `}</b>
      )}
      {reason}
    </Notice>
  );
}
