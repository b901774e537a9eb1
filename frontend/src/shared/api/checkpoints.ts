import { queryOptions, useQueryClient } from "@tanstack/react-query";
import { api, body } from "./client";
import { useSingleMutation } from "./mutations";
import { runKey, runPath, useNewRun } from "./runs";
import type { Checkpoint, ConfigRequest, Evaluation } from "./types";

const checkpointPath = ({ id }: Checkpoint) => ({ path: { checkpoint_id: id } });

/** Retention keeps these lists short, so they are fetched whole. */
async function fetchAllPages<Item>(
  fetchPage: (query: { limit: number; offset: number }) => Promise<{ items: Item[]; total: number }>,
): Promise<Item[]> {
  const all: Item[] = [];
  for (;;) {
    const { items, total } = await fetchPage({ limit: 500, offset: all.length });
    all.push(...items);
    if (all.length >= total || items.length === 0) return all;
  }
}

export const checkpointsQuery = (runId: number) =>
  queryOptions({
    queryKey: runKey(runId, "checkpoints"),
    queryFn: () =>
      fetchAllPages((query) =>
        body(api.GET("/api/runs/{run_id}/checkpoints", { params: { ...runPath(runId), query } })),
      ),
  });

/** A pinned checkpoint from before a rewind may lie beyond the run's present step. */
export const newestOf = (checkpoints: Checkpoint[]) => checkpoints.findLast(({ rewound }) => !rewound);

export const isInProgress = ({ status }: Evaluation) => status === "queued" || status === "running";

export const evaluationsQuery = (runId: number) =>
  queryOptions({
    queryKey: runKey(runId, "evaluations"),
    queryFn: () =>
      fetchAllPages((query) =>
        body(api.GET("/api/runs/{run_id}/evaluations", { params: { ...runPath(runId), query } })),
      ),
    refetchInterval: ({ state }) => (state.data?.some(isInProgress) ? 1000 : false),
  });

export function useTogglePin() {
  const client = useQueryClient();
  return useSingleMutation({
    mutationFn: (checkpoint: Checkpoint) =>
      body(
        api.PATCH("/api/checkpoints/{checkpoint_id}", {
          params: checkpointPath(checkpoint),
          body: { pinned: !checkpoint.pinned },
        }),
      ),
    onSuccess: ({ run_id }) => client.invalidateQueries(checkpointsQuery(run_id)),
  });
}

export function useEvaluate(checkpoint: Checkpoint) {
  const client = useQueryClient();
  return useSingleMutation({
    mutationFn: (request: Pick<Evaluation, "episodes" | "seed" | "epsilon">) =>
      body(
        api.POST("/api/checkpoints/{checkpoint_id}/evaluations", {
          params: checkpointPath(checkpoint),
          body: request,
        }),
      ),
    onSuccess: () => client.invalidateQueries(evaluationsQuery(checkpoint.run_id)),
    meta: { showsOwnErrors: true },
  });
}

export const useFork = (checkpoint: Checkpoint) =>
  useNewRun(({ changes, replay }: { changes: ConfigRequest; replay?: boolean }) =>
    body(
      api.POST("/api/checkpoints/{checkpoint_id}/fork", {
        params: { ...checkpointPath(checkpoint), query: { replay } },
        body: changes,
      }),
    ),
  );
