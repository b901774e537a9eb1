import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body } from "./client";
import type { ConfigRequest } from "./types";

export const environmentsQuery = queryOptions({
  queryKey: ["environments"],
  queryFn: () => body(api.GET("/api/environments")),
  staleTime: Infinity,
});

export const presetsQuery = queryOptions({
  queryKey: ["presets"],
  queryFn: () => body(api.GET("/api/presets")),
  staleTime: Infinity,
});

export const metricKindsQuery = queryOptions({
  queryKey: ["metric-kinds"],
  queryFn: () => body(api.GET("/api/metrics")),
  staleTime: Infinity,
});

export const partsQuery = queryOptions({
  queryKey: ["parts"],
  queryFn: () => body(api.GET("/api/parts")),
});

export const configSchemaQuery = queryOptions({
  queryKey: ["config-schema"],
  queryFn: () => body(api.GET("/api/config/schema")),
  staleTime: Infinity,
});

export const previewQuery = (request: ConfigRequest) =>
  queryOptions({
    queryKey: ["preview", request],
    queryFn: () => body(api.POST("/api/config/preview", { body: request })),
    placeholderData: keepPreviousData,
    staleTime: 60_000,
  });
