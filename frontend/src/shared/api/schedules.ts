import { queryOptions } from "@tanstack/react-query";
import { api, body } from "./client";
import { runKey, runPath } from "./runs";

export const schedulesQuery = (id: number, step: number) =>
  queryOptions({
    queryKey: runKey(id, "schedules", step),
    queryFn: () =>
      body(api.GET("/api/runs/{run_id}/schedules", { params: { ...runPath(id), query: { step } } })),
  });
