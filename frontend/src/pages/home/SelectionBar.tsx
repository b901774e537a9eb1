import { ChartSpline, Square, Trash2, X } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { DeleteDialog } from "@/features/runs/RunDialogs";
import { useStopRuns } from "@/shared/api/runs";
import { accepts } from "@/shared/api/runStatus";
import { useCanControl } from "@/shared/api/system";
import type { Run } from "@/shared/api/types";
import { Button, buttonClass, IconButton } from "@/shared/ui/Button";
import type { Selection } from "./useSelection";

export function SelectionBar({ selection: { runs, notShown, clear } }: { selection: Selection }) {
  const stop = useStopRuns();
  const canControl = useCanControl();
  // The list is fixed when the dialog opens, so that what is confirmed is what is deleted.
  const [toDelete, setToDelete] = useState<Run[]>();
  const stoppable = runs.filter((run) => accepts(run, "stop"));

  function finish() {
    setToDelete(undefined);
    clear();
  }

  return (
    <>
      {runs.length > 0 && (
        <div className="row" role="group" aria-label="Selected runs">
          <span className="muted">
            {runs.length} selected{notShown > 0 && `, ${notShown} not on this page`}
          </span>
          <IconButton icon={X} label="Clear the selection" onClick={clear} />
          <Link
            href={`/compare?runs=${runs
              .map(({ id }) => id)
              .toSorted((a, b) => a - b)
              .join()}`}
            className={buttonClass()}
          >
            <ChartSpline /> Compare
          </Link>
          {canControl && (
            <>
              <Button
                icon={Square}
                disabled={stoppable.length === 0 || stop.isPending}
                onClick={() => stop.mutate(stoppable.map(({ id }) => id))}
              >
                Stop
              </Button>
              <Button icon={Trash2} onClick={() => setToDelete(runs)}>
                Delete
              </Button>
            </>
          )}
        </div>
      )}
      {toDelete && <DeleteDialog runs={toDelete} onClose={() => setToDelete(undefined)} onDone={finish} />}
    </>
  );
}
