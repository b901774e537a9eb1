import { useState } from "react";
import type { Run } from "@/shared/api/types";

/** The ticked runs. A tick outlasts a change of page or search, so each run is kept as it was when ticked. */
export function useSelection(shown: Run[]) {
  const [ticked, setTicked] = useState<Run[]>([]);
  const among = (runs: Run[], { id }: Run) => runs.find((run) => run.id === id);
  return {
    runs: ticked.map((run) => among(shown, run) ?? run),
    notShown: ticked.filter((run) => !among(shown, run)).length,
    has: (run: Run) => among(ticked, run) !== undefined,
    set: (runs: Run[], on: boolean) =>
      setTicked([...ticked.filter((run) => !among(runs, run)), ...(on ? runs : [])]),
    clear: () => setTicked([]),
  };
}

export type Selection = ReturnType<typeof useSelection>;
