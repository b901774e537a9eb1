import { keepPreviousData, queryOptions, useQueryClient } from "@tanstack/react-query";
import { api, body } from "./client";
import { useNavigateOnSuccess, useSingleMutation } from "./mutations";
import type { paths } from "./schema";
import type { Summary } from "./types";

type ExperimentRequest = paths["/api/experiments"]["post"]["requestBody"]["content"]["application/json"];
type CurveQuery = paths["/api/experiments/{experiment_id}/curves/{name}"]["get"]["parameters"]["query"];

/** What is compared: an experiment's id, or the ids of some runs. */
export type ComparisonSubject = number | number[];

const experimentPath = (id: number) => ({ path: { experiment_id: id } });

export const experimentsQuery = (query: { lesson?: string; limit: number; offset?: number }) =>
  queryOptions({
    queryKey: ["experiments", query],
    queryFn: () => body(api.GET("/api/experiments", { params: { query } })),
    refetchInterval: 3000,
  });

export const runCountOf = ({ variants }: Summary) =>
  Object.values(variants).flatMap(({ members }) => members).length;

/** The server reads every run for each request, so a large comparison is polled less often. */
const livePeriod = (summary: Summary | undefined) =>
  Math.max(
    summary?.settled ? 10_000 : 1500,
    summary ? 30 * runCountOf(summary) + 10 * (summary.search?.trials.length ?? 0) : 0,
  );

export const summaryQuery = (subject: ComparisonSubject) =>
  queryOptions({
    queryKey: ["comparison", subject, "summary"],
    queryFn: () =>
      body(
        typeof subject === "number"
          ? api.GET("/api/experiments/{experiment_id}/summary", { params: experimentPath(subject) })
          : api.GET("/api/comparison/summary", { params: { query: { run: subject } } }),
      ),
    refetchInterval: ({ state }) => livePeriod(state.data),
  });

/** Changes whenever a run is added, deleted, extended or scored, here or anywhere else. */
const stateOf = ({ variants, settled }: Summary) => [
  settled,
  Object.values(variants).map(({ members }) =>
    members.map(({ run_id, total_steps, score }) => [run_id, total_steps, score]),
  ),
];

/** Options that poll while the runs train, and afterwards refetch only when the summary changes. */
const following = (subject: ComparisonSubject, summary: Summary, ...key: unknown[]) => ({
  queryKey: ["comparison", subject, ...key, stateOf(summary)],
  refetchInterval: summary.settled ? (false as const) : livePeriod(summary),
  placeholderData: keepPreviousData,
  gcTime: 0,
});

export const curvesQuery = (subject: ComparisonSubject, summary: Summary, name: string, query: CurveQuery) =>
  queryOptions({
    ...following(subject, summary, "curves", name, query),
    queryFn: () =>
      body(
        typeof subject === "number"
          ? api.GET("/api/experiments/{experiment_id}/curves/{name}", {
              params: { path: { experiment_id: subject, name }, query },
            })
          : api.GET("/api/comparison/curves/{name}", {
              params: { path: { name }, query: { ...query, run: subject } },
            }),
      ),
  });

export const verdictQuery = (id: number, summary: Summary) =>
  queryOptions({
    ...following(id, summary, "verdict"),
    queryFn: () => body(api.GET("/api/experiments/{experiment_id}/verdict", { params: experimentPath(id) })),
  });

/** The server reads any body that is not declared as JSON as YAML, and says on which line it is wrong. */
const asYaml = (text: string) => ({
  body: text as unknown as ExperimentRequest,
  bodySerializer: () => text,
  headers: { "Content-Type": "application/yaml" },
});

export const experimentPreviewQuery = (yaml: string) =>
  queryOptions({
    queryKey: ["experiment-preview", yaml],
    queryFn: () => body(api.POST("/api/experiments/preview", asYaml(yaml))),
    placeholderData: keepPreviousData,
  });

function useExperimentChange<Variables, Data>(
  request: (variables: Variables) => Promise<Data>,
  showsOwnErrors = true,
) {
  const client = useQueryClient();
  return useSingleMutation({
    mutationFn: request,
    onSuccess: () => {
      for (const root of ["comparison", "experiments"]) void client.invalidateQueries({ queryKey: [root] });
    },
    meta: { showsOwnErrors },
  });
}

export function useStartExperiment() {
  const open = useNavigateOnSuccess();
  return useExperimentChange((yaml: string) =>
    open(body(api.POST("/api/experiments", asYaml(yaml))), ({ id }) => `/experiments/${id}`),
  );
}

type ExperimentCommand = "pause" | "resume" | "stop";

export const useExperimentCommand = (id: number) =>
  useExperimentChange(
    (command: ExperimentCommand) =>
      body(api.POST(`/api/experiments/{experiment_id}/${command}`, { params: experimentPath(id) })),
    false,
  );

export const useAddSeeds = (id: number) =>
  useExperimentChange((seeds: number) =>
    body(api.POST("/api/experiments/{experiment_id}/seeds", { params: experimentPath(id), body: { seeds } })),
  );

export function useDeleteExperiment(id: number) {
  const client = useQueryClient();
  return useSingleMutation({
    mutationFn: () => body(api.DELETE("/api/experiments/{experiment_id}", { params: experimentPath(id) })),
    onSuccess: () => void client.resetQueries({ queryKey: ["experiments"] }),
    meta: { showsOwnErrors: true },
  });
}

export const lessonsQuery = queryOptions({
  queryKey: ["lessons"],
  queryFn: () => body(api.GET("/api/lessons")),
});

export function useStartLesson() {
  const open = useNavigateOnSuccess();
  return useExperimentChange((lesson_id: string) =>
    open(
      body(api.POST("/api/lessons/{lesson_id}/experiments", { params: { path: { lesson_id } } })),
      ({ id }) => `/lessons/${lesson_id}?experiment=${id}`,
    ),
  );
}
