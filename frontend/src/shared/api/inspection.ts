import { keepPreviousData, queryOptions, useMutation, useQueryClient } from "@tanstack/react-query";
import { clamp } from "lodash-es";
import { api, body } from "./client";
import { hasStatus } from "./errors";
import { runPath, useNewRun } from "./runs";
import type { Finding, Run } from "./types";

/** What a view inspects: a checkpoint of a run or, without one, the run's current state. */
export interface InspectionSubject {
  run: Run;
  checkpoint?: number;
}

export const isLive = ({ run, checkpoint }: InspectionSubject) =>
  checkpoint === undefined && run.status === "running";

/** A 409 means that the view does not apply to this run, or not yet. */
export const isInapplicable = (error: unknown) => hasStatus(error, 409);

/**
 * The previous data stays on screen while the next loads, so dragging along the checkpoints animates a
 * view.
 */
function viewQuery<Query extends object, Data>(
  name: string,
  { run, checkpoint }: InspectionSubject,
  query: Query,
  get: (request: {
    params: { path: { run_id: number }; query: Query & { checkpoint?: number } };
    signal: AbortSignal;
  }) => Promise<{ data?: Data; error?: unknown; response: Response }>,
) {
  return queryOptions({
    queryKey: ["inspection", run.id, name, checkpoint ?? run.status, query],
    queryFn: ({ signal }) =>
      body(get({ params: { ...runPath(run.id), query: { ...query, checkpoint } }, signal })),
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });
}

export const networkQuery = (subject: InspectionSubject) =>
  viewQuery("network", subject, {}, (request) => api.GET("/api/runs/{run_id}/network", request));

export const replayQuery = (subject: InspectionSubject) =>
  viewQuery("replay", subject, {}, (request) => api.GET("/api/runs/{run_id}/replay", request));

export const diagnosisQuery = (subject: InspectionSubject) =>
  viewQuery("diagnosis", subject, {}, (request) => api.GET("/api/runs/{run_id}/diagnosis", request));

const MAP_Q_VALUES = 2 ** 17;

/** Each cell holds a Q-value for every action, so with many actions the map is coarser. */
const resolutionFor = (actions: number) => clamp(Math.floor(Math.sqrt(MAP_Q_VALUES / actions)), 8, 64);

export const valueMapQuery = (subject: InspectionSubject, query: { x?: number; y?: number; at?: number[] }) =>
  viewQuery(
    "value-map",
    subject,
    { ...query, resolution: resolutionFor(subject.run.actions.length) },
    (request) => api.GET("/api/runs/{run_id}/value-map", request),
  );

export const SAMPLES_A_PAGE = 8;

export const updateQuery = (subject: InspectionSubject, query: { number?: number; offset?: number } = {}) =>
  viewQuery("update", subject, { ...query, limit: SAMPLES_A_PAGE }, (request) =>
    api.GET("/api/runs/{run_id}/update", request),
  );

export const backpropQuery = (subject: InspectionSubject, query: { number: number; sample: number }) =>
  viewQuery("backprop", subject, query, (request) => api.GET("/api/runs/{run_id}/update/backprop", request));

/** Lets a held trainer run on to the end of its next update. */
export function useStepToUpdate(subject: InspectionSubject) {
  const client = useQueryClient();
  const params = { ...runPath(subject.run.id), query: { limit: SAMPLES_A_PAGE } };
  return useMutation({
    mutationFn: () => body(api.POST("/api/runs/{run_id}/update/next", { params })),
    onSuccess: (update) => client.setQueryData(updateQuery(subject).queryKey, update),
  });
}

export const useRemedy = ({ run, checkpoint }: InspectionSubject) =>
  useNewRun((kind: Finding["kind"]) =>
    body(
      api.POST("/api/runs/{run_id}/diagnosis/{kind}/fork", {
        params: { path: { run_id: run.id, kind }, query: { checkpoint } },
      }),
    ),
  );
