import { keepPreviousData, queryOptions, skipToken } from "@tanstack/react-query";
import { api, body } from "./client";
import { runKey, runPath } from "./runs";
import type { EpisodeFilter } from "./types";

export const episodesQuery = (runId: number, query: EpisodeFilter) =>
  queryOptions({
    queryKey: runKey(runId, "episodes", query),
    queryFn: () => body(api.GET("/api/runs/{run_id}/episodes", { params: { ...runPath(runId), query } })),
    placeholderData: keepPreviousData,
  });

export const episodeQuery = (runId: number, index?: number) =>
  queryOptions({
    queryKey: runKey(runId, "episode", index),
    queryFn:
      index === undefined
        ? skipToken
        : () =>
            body(
              api.GET("/api/runs/{run_id}/episodes/{index}", { params: { path: { run_id: runId, index } } }),
            ),
    staleTime: Infinity,
  });

/** Fetched once, since the server replays the whole episode to compute it. */
export const traceQuery = (runId: number, index: number, checkpoint?: number) =>
  queryOptions({
    queryKey: ["trace", runId, index, checkpoint],
    queryFn: ({ signal }) =>
      body(
        api.GET("/api/runs/{run_id}/episodes/{index}/trace", {
          params: { path: { run_id: runId, index }, query: { checkpoint } },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });

/** The last episode that ended by `step`. Given a `score`, only episodes with that score count. */
export const findEpisode = (runId: number, query: { step: number; score?: number }) =>
  body(api.GET("/api/runs/{run_id}/episodes/find", { params: { ...runPath(runId), query } }));
