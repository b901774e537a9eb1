import { useState } from "react";
import type { Run } from "@/shared/api/types";

/** The selected runs. Whole runs are kept, not ids, since a selection outlasts a change of page or search. */
export function useSelection(shown: Run[]) {
  const [checked, setChecked] = useState<Run[]>([]);
  const among = (runs: Run[], { id }: Run) => runs.find((run) => run.id === id);
  return {
    runs: checked.map((run) => among(shown, run) ?? run),
    notShown: checked.filter((run) => !among(shown, run)).length,
    has: (run: Run) => among(checked, run) !== undefined,
    set: (runs: Run[], on: boolean) =>
      setChecked([...checked.filter((run) => !among(runs, run)), ...(on ? runs : [])]),
    clear: () => setChecked([]),
  };
}

export type Selection = ReturnType<typeof useSelection>;
