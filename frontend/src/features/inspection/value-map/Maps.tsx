import { useMemo, useState, type ReactNode } from "react";
import { MiniScreen } from "@/features/inspection/MiniScreen";
import type { RunViewProps } from "@/features/playback/subjects";
import type { ValueMap } from "@/shared/api/types";
import { ColorLegend } from "@/shared/drawing/ColorLegend";
import { orderedScale, signedScale, type ColorScale } from "@/shared/drawing/colorScales";
import { HeatMap } from "@/shared/drawing/HeatMap";
import { formatPercent, formatValue } from "@/shared/lib/format";
import { maxAbs, type Values } from "@/shared/lib/numbers";
import { seriesColor } from "@/shared/lib/theme";
import { Notice } from "@/shared/ui/Notice";
import { Section } from "@/shared/ui/Section";
import { CellReadout } from "./CellReadout";
import { geometryOf, type Cell } from "./geometry";
import { GreedyLegend } from "./GreedyLegend";
import { MapArea } from "./MapArea";
import { GridCells, VisitedStates } from "./MapLayers";
import { HeldSliders } from "./SliceControls";
import styles from "./ValueMap.module.css";

// The error map stops short of full colour, on which its numbers could not be read.
const ERROR_HEADROOM = 1.6;

interface MapChart {
  title: string;
  unit?: string;
  help: string;
  values: Values;
  scale: ColorScale;
  /** Drawn over the colours. */
  marks: ReactNode;
  /** Takes the place of the colour scale. */
  legend?: ReactNode;
}

function planeCharts(map: ValueMap, actions: string[]): MapChart[] {
  const { flatten } = geometryOf(map);
  const [values, greedy] = [flatten(map.values), flatten(map.actions)];
  const marks = <VisitedStates map={map} />;
  // One stop more than there are actions, so that even a single action has a scale.
  const stops = Array.from({ length: actions.length + 1 }, (_, action) => seriesColor(action));
  return [
    {
      title: "Value",
      unit: "max Q",
      help: "The return that the agent expects from each state. Far from the dots it has never been, so that is guesswork.",
      values,
      scale: orderedScale(values),
      marks,
    },
    {
      title: "Greedy action",
      help: "What the agent does in each state. The border between two colours is where it changes its mind.",
      values: greedy,
      scale: { stops, range: [0, actions.length] },
      marks,
      legend: <GreedyLegend actions={actions} greedy={greedy} />,
    },
  ];
}

/** As in Taxi, with the passenger held at the destination. */
const isUnreachable = ({ optimum }: ValueMap) => optimum?.values.flat().every((value) => value === null);

function gridCharts(map: ValueMap, actions: string[]): MapChart[] {
  const { grid, optimum } = map;
  const open = grid!.terrain.flat().map((terrain) => terrain === "floor" || terrain === "start");
  const onOpenCells = (table: Values[]) => table.flat().map((value, index) => (open[index] ? value : null));
  const chart = (table: Values[], scale: ColorScale, arrows?: number[][]) => {
    const values = onOpenCells(table);
    const shades = arrows && scale;
    return { values, scale, marks: <GridCells {...{ map, values, shades, arrows, actions }} /> };
  };
  const scale = orderedScale([...onOpenCells(map.values), ...onOpenCells(optimum?.values ?? [])]);
  const visits = map.visits.flat();
  const learnt = {
    title: "Value",
    unit: "max Q, and the greedy action",
    help: "The return that the agent expects from each square, and the way that it goes. On slippery ground the safest action can point away from the goal.",
    ...chart(
      map.values,
      scale,
      map.actions.flat().map((action) => [action]),
    ),
  };
  const visited = {
    title: "Visits",
    unit: map.visited_in === "training" ? "in recent training" : "in one episode",
    help: "Where the agent has been lately. What it seldom visits, it learns badly.",
    ...chart(map.visits, orderedScale([0, ...visits]), []),
  };
  if (!optimum || isUnreachable(map)) return [learnt, visited];
  return [
    learnt,
    {
      title: "True value",
      unit: "max Q*, and every optimal action",
      help: "Worked out by value iteration from the environment's own model, which the agent never sees.",
      ...chart(optimum.values, scale, optimum.actions.flat()),
    },
    {
      title: "Error",
      unit: "max Q − max Q*",
      help: "Orange is where the agent overestimates, and blue where it underestimates.",
      ...chart(optimum.errors, signedScale([ERROR_HEADROOM * maxAbs(onOpenCells(optimum.errors))])),
    },
    visited,
  ];
}

export function Maps({ run, playback, map }: RunViewProps & { map: ValueMap }) {
  const [pointed, onCursor] = useState<Cell>();
  const cursor = pointed && map.q_values[pointed.row]?.[pointed.column] && pointed;
  const shared = { map, frames: playback.frames, cursor, onCursor };
  const charts = useMemo(() => (map.grid ? gridCharts : planeCharts)(map, run.actions), [map, run.actions]);
  const columns = map.xs.length;
  return (
    <div className={styles.layout}>
      <div className={styles.maps} data-wide={map.grid !== null && columns > 2 * map.values.length}>
        {charts.map(({ values, scale, marks, legend, ...about }) => (
          <Section
            key={about.title}
            {...about}
            aside={legend ? <div className="row small">{legend}</div> : <ColorLegend scale={scale} />}
          >
            <MapArea label={`Map: ${about.title}`} {...shared}>
              <HeatMap label={about.title} values={values} columns={columns} scale={scale} />
              {marks}
            </MapArea>
          </Section>
        ))}
      </div>
      <aside className="card padded stack">
        <MiniScreen run={run} playback={playback} />
        <p className="muted small">
          The ring is the agent in this episode.{" "}
          {!map.grid &&
            `Dots are states from ${map.visited_in === "training" ? "recent training episodes" : "one of its episodes"}.`}
        </p>
        {map.optimum && (
          <p className="figures">
            The greedy action is optimal in <b>{formatPercent(map.optimum.optimal_share)}</b> of the states.
            Over all actions, good and bad, Q is off by <b>{formatValue(map.optimum.mean_error)}</b> on
            average.
          </p>
        )}
        {isUnreachable(map) && (
          <Notice tone="info">
            The agent never acts in these states, so they have no true value. Move a slider to see others.
          </Notice>
        )}
        <HeldSliders map={map} />
        <CellReadout map={map} cursor={cursor} run={run} />
      </aside>
    </div>
  );
}
