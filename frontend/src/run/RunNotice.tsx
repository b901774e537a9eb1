import type { Run } from "@/api/types";
import { Notice } from "@/ui/Notice";

function headline({ status, diverged }: Run): string {
  if (diverged) return "This run diverged.";
  return status === "failed" ? "This run failed." : `This run is ${status}.`;
}

/** Why a run is not training, when that was not the user's doing. */
export function RunNotice({ run }: { run: Run }) {
  const reason = run.error ?? run.waiting_for;
  if (!reason) return null;
  return (
    <Notice tone={run.status === "failed" ? "bad" : run.error ? "warning" : "info"}>
      <b>{headline(run)}</b> {reason}
    </Notice>
  );
}
