import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";
import { useStore } from "@nanostores/react";
import { seriesQuery } from "@/shared/api/runs";
import type { Series } from "@/shared/api/types";
import type { Range } from "@/shared/lib/numbers";
import { useRunFeed } from "./LiveRun";
import { emptySeries, joinSeries } from "./series";

const POINTS = 600;
const NO_POINTS = emptySeries();

const combine = (results: UseQueryResult<Series>[]) => ({
  curves: results.map(({ data }) => data ?? NO_POINTS),
  loading: results.some(({ isPending }) => isPending),
  error: results.find(({ error }) => error)?.error?.message,
});

/** Metrics as the server has stored them, downsampled there to what a chart can show. */
export function useStoredCurves(
  runId: number,
  names: string[],
  range: Range | null,
  enabled: boolean,
  inherited?: true,
) {
  const query = { points: POINTS, start: range?.[0], end: range?.[1], inherited };
  return useQueries({
    queries: names.map((name) => ({ ...seriesQuery(runId, name, query), enabled, staleTime: Infinity })),
    combine,
  });
}

/** Stored metrics, continued by the points streamed since. Hidden charts load later and update less often. */
export function useLiveCurves(runId: number, names: string[], range: Range | null, visible: boolean) {
  const feed = useRunFeed();
  const version = useStore(visible ? feed.visibleVersion : feed.hiddenVersion);
  const isStreaming = version > 0;
  const stored = useStoredCurves(runId, names, range, visible || isStreaming);
  return useMemo(
    () => ({
      ...stored,
      visible,
      version,
      curves: stored.curves.map((history, index) =>
        joinSeries([history, ...feed.points.of(names[index]!)], range?.[1]),
      ),
    }),
    [stored, visible, version, feed, names, range],
  );
}
