import { keepPreviousData, queryOptions, useQueryClient } from "@tanstack/react-query";
import { api, body } from "./client";
import { hasStatus } from "./errors";
import { useNavigateOnSuccess, useSingleMutation } from "./mutations";
import { STATUSES } from "./runStatus";
import type { paths } from "./schema";
import type { ConfigRequest, Run, RunFilter } from "./types";

/** The root of every query about one run, so that all can be refetched together. */
export const runKey = (id: number, ...part: unknown[]) => ["run", id, ...part] as const;
export const runPath = (id: number) => ({ path: { run_id: id } });

const listRuns = (query: RunFilter) => body(api.GET("/api/runs", { params: { query } }));

export const runsQuery = (filter: RunFilter) =>
  queryOptions({
    queryKey: ["runs", filter],
    queryFn: () => listRuns(filter),
    placeholderData: keepPreviousData,
    refetchInterval: 2000,
  });

/**
 * The run for the home page, and how many there are.
 * An experiment queues many, which have nothing to show yet.
 */
export const featuredRunQuery = queryOptions({
  queryKey: ["runs", "featured"],
  queryFn: async () => {
    const {
      items: [newest],
      total,
    } = await listRuns({ limit: 1, pruned: false });
    if (newest?.status !== "queued") return { run: newest, total };
    const started = await listRuns({
      limit: 1,
      pruned: false,
      status: STATUSES.filter((status) => status !== "queued"),
    });
    return { run: started.items[0] ?? newest, total };
  },
  refetchInterval: 2000,
});

export const runQuery = (id: number) =>
  queryOptions({
    queryKey: runKey(id, "summary"),
    queryFn: () => body(api.GET("/api/runs/{run_id}", { params: runPath(id) })),
  });

export const runMetricsQuery = (id: number) =>
  queryOptions({
    queryKey: runKey(id, "metrics"),
    queryFn: () => body(api.GET("/api/runs/{run_id}/metrics", { params: runPath(id) })),
  });

type SeriesFilter = paths["/api/runs/{run_id}/metrics/{name}"]["get"]["parameters"]["query"];

export const seriesQuery = (id: number, name: string, query: SeriesFilter) =>
  queryOptions({
    queryKey: runKey(id, "series", name, query),
    queryFn: () =>
      body(api.GET("/api/runs/{run_id}/metrics/{name}", { params: { path: { run_id: id, name }, query } })),
  });

export const logQuery = (id: number, query: { timeline: boolean; limit: number; offset: number }) =>
  queryOptions({
    queryKey: runKey(id, "log", query),
    queryFn: () =>
      body(
        api.GET("/api/runs/{run_id}/log", { params: { ...runPath(id), query: { ...query, order: "desc" } } }),
      ),
    placeholderData: keepPreviousData,
  });

/** A mutation whose response is the updated run. */
function useRunChange<Change>(request: (change: Change) => Promise<Run>, showsOwnErrors = false) {
  const client = useQueryClient();
  return useSingleMutation({
    mutationFn: request,
    onSuccess: (run) => {
      client.setQueryData(runQuery(run.id).queryKey, run);
      void client.invalidateQueries({ queryKey: ["runs"] });
    },
    meta: { showsOwnErrors },
  });
}

export type RunCommand = "pause" | "resume" | "stop" | "run-next";

export const useRunCommand = () =>
  useRunChange(({ id, command }: { id: number; command: RunCommand }) =>
    body(api.POST(`/api/runs/{run_id}/${command}`, { params: runPath(id) })),
  );

export const useExtendRun = (id: number) =>
  useRunChange(
    (total_steps: number) =>
      body(api.POST("/api/runs/{run_id}/extend", { params: runPath(id), body: { total_steps } })),
    true,
  );

export const useDescribeRun = (id: number) =>
  useRunChange(
    (labels: Pick<Run, "name" | "notes" | "tags">) =>
      body(api.PATCH("/api/runs/{run_id}", { params: runPath(id), body: labels })),
    true,
  );

/** A mutation that creates a run, and then opens its page. */
export function useNewRun<Request>(request: (variables: Request) => Promise<Run>) {
  const open = useNavigateOnSuccess();
  return useRunChange((variables: Request) => open(request(variables), ({ id }) => `/runs/${id}`), true);
}

export const useStartRun = () =>
  useNewRun((config: ConfigRequest) => body(api.POST("/api/runs", { body: config })));

/** One request for each run. A failure does not stop the others, and a 404 counts as success. */
function useEachRun(request: (id: number) => Promise<unknown>, showsOwnErrors = false) {
  const client = useQueryClient();
  return useSingleMutation({
    mutationFn: async (ids: number[]) => {
      for (const outcome of await Promise.allSettled(ids.map(request))) {
        if (outcome.status === "rejected" && !hasStatus(outcome.reason, 404)) throw outcome.reason;
      }
    },
    onSettled: () => void client.invalidateQueries({ queryKey: ["runs"] }),
    meta: { showsOwnErrors },
  });
}

export const useStopRuns = () =>
  useEachRun((id) => body(api.POST("/api/runs/{run_id}/stop", { params: runPath(id) })));

export const useDeleteRuns = () =>
  useEachRun((id) => body(api.DELETE("/api/runs/{run_id}", { params: runPath(id) })), true);
