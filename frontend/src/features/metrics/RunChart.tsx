import { useQuery } from "@tanstack/react-query";
import { compact } from "lodash-es";
import { useMemo } from "react";
import { useReplayEpisode } from "@/features/playback/useReplayEpisode";
import { metricKindsQuery } from "@/shared/api/catalogue";
import { episodeQuery } from "@/shared/api/episodes";
import { runMetricsQuery } from "@/shared/api/runs";
import { isActive } from "@/shared/api/runStatus";
import type { Run, Series } from "@/shared/api/types";
import { hasReplays } from "@/shared/api/watched";
import { Chart } from "@/shared/charts/Chart";
import { axisEnd, type Trace } from "@/shared/charts/traces";
import { useZoom } from "@/shared/charts/zoom";
import type { Range } from "@/shared/lib/numbers";
import { useUrlState } from "@/shared/lib/useUrlState";
import { useVisible } from "@/shared/lib/visibility";
import { useLiveCurves, useStoredCurves } from "@/shared/stream/useCurves";
import { familyOf, referencesOf, SCORE, type Layout } from "./layouts";
import { baselinesOf, PUBLISHED_HELP } from "./published";
import { PublishedLegend } from "./PublishedLegend";

const WATCHED_NOTES = new Map([
  [
    "td_error",
    "Unless the loop logs its own, it is the one-step error of a sample of the actions taken, by the online network alone.",
  ],
  ["q_value", "Unless the loop logs its own, it is that of a sample of the actions taken."],
]);

/** The curves of a fork's ancestors, up to the fork. */
function useParentCurves({ id, parent }: Run, { names }: Layout, zoom: Range | null, enabled: boolean) {
  const wanted = parent !== null && (zoom?.[0] ?? 0) < parent.step;
  return useStoredCurves(id, wanted ? names : [], zoom, enabled, true).curves;
}

function parentTraces(layout: Layout, curves: Series[]): Trace[] {
  if (curves.length === 0) return [];
  const label = curves.length === 1 ? "parent" : undefined;
  const lines = layout.traces(curves).filter(({ look }) => look !== "dots");
  return lines.map(({ series }) => ({ label, series, color: "--faint", look: "line" }));
}

/** One of a run's charts, live. It must be inside that run's `LiveRun`. */
export function RunChart({ run, layout }: { run: Run; layout: Layout }) {
  const [ref, visible] = useVisible();
  const { zoom } = useZoom();
  const replay = useReplayEpisode(run.id);
  const { data: highlighted } = useQuery(episodeQuery(run.id, layout === SCORE ? replay.index : undefined));
  const { curves, loading, error } = useLiveCurves(run.id, layout.names, zoom, visible);
  const parentCurves = useParentCurves(run, layout, zoom, visible || !loading);
  const kinds = useQuery(metricKindsQuery).data ?? [];
  const recorded = useQuery(runMetricsQuery(run.id)).data ?? [];
  // A recorded series has a title of its own, and this chart shows its whole family.
  const members = recorded.map((metric) => ({ ...metric, title: familyOf(metric.name) }));
  const about = [...kinds, ...members].find(({ name }) => familyOf(name) === layout.family);
  const { title = "", unit = "", help = "" } = about ?? {};

  const { environment } = run;
  const forkStep = run.parent?.step;
  const divergedStep = run.diverged ? run.step : undefined;
  const lastStep = Math.max(run.step, ...curves.map(({ step }) => step.at(-1) ?? 0));
  const end = axisEnd(lastStep, run.config.total_steps);
  const [{ published }, setAddress] = useUrlState({ published: "on" });
  const isShown = published !== "off";
  // They are training scores, so they do not belong behind evaluations.
  const offered = useMemo(() => (layout === SCORE ? baselinesOf(environment) : []), [layout, environment]);
  const content = useMemo(() => {
    // A curve takes the place of its final level, which would flatten a young run.
    const levels = referencesOf(environment).filter(
      ({ label }) => !offered.some((each) => each.label === label),
    );
    return {
      traces: [...parentTraces(layout, parentCurves), ...layout.traces(curves)],
      references: layout.isScore ? levels : [],
      baselines: isShown ? offered : [],
      range: zoom ?? ([0, end] as Range),
      logarithmic: layout.logarithmic,
      isShare: layout.isShare,
      highlighted,
      forkStep,
      divergedStep,
    };
  }, [
    layout,
    curves,
    parentCurves,
    environment,
    offered,
    isShown,
    zoom,
    end,
    highlighted,
    forkStep,
    divergedStep,
  ]);

  const whyEmpty = zoom
    ? "No points in these steps."
    : isActive(run)
      ? layout.waitingFor
      : "Nothing was recorded.";
  return (
    <Chart
      ref={ref}
      about={{
        title,
        unit,
        help: compact([
          help,
          layout.note,
          run.watched && WATCHED_NOTES.get(layout.family),
          offered.length > 0 && PUBLISHED_HELP,
        ]).join(" "),
      }}
      content={content}
      placeholder={error ?? (loading ? "" : whyEmpty)}
      onPick={layout === SCORE && hasReplays(run) ? replay.find : undefined}
      legend={(cursor) =>
        offered.length > 0 && (
          <PublishedLegend
            baselines={offered}
            step={cursor ?? lastStep}
            isShown={isShown}
            onShow={(show) => setAddress({ published: show ? "on" : "off" })}
          />
        )
      }
    />
  );
}
