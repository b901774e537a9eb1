import { queryOptions } from "@tanstack/react-query";
import { api, body } from "./client";
import { runKey, runPath, useNewRun } from "./runs";

/** The search that the server proposes for a run, as a request for an experiment. */
export const tuningQuery = (id: number) =>
  queryOptions({
    queryKey: runKey(id, "tuning"),
    queryFn: () => body(api.GET("/api/runs/{run_id}/tuning", { params: runPath(id) })),
  });

export const useTrainBest = (experiment_id: number) =>
  useNewRun<void>(() =>
    body(api.POST("/api/experiments/{experiment_id}/train-best", { params: { path: { experiment_id } } })),
  );
