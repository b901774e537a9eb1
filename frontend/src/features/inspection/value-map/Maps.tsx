import { useMemo, useState, type ReactNode } from "react";
import { SmallGame } from "@/features/inspection/SmallGame";
import type { TabProps } from "@/features/playback/tabs";
import type { ValueMap } from "@/shared/api/types";
import { HeatMap } from "@/shared/drawing/HeatMap";
import { ScaleKey } from "@/shared/drawing/ScaleKey";
import { orderedScale, signedScale, type Scale } from "@/shared/drawing/scales";
import { formatPercent, formatValue } from "@/shared/lib/format";
import { reachOf, type Values } from "@/shared/lib/numbers";
import { seriesColor } from "@/shared/lib/theme";
import { Action } from "@/shared/ui/Action";
import { Section } from "@/shared/ui/Section";
import { Held } from "./Axes";
import { Squares, Visited } from "./Fillings";
import { geometryOf, type Cell } from "./geometry";
import { Plane } from "./Plane";
import { Reading } from "./Reading";
import styles from "./ValueMap.module.css";

// Errors stop short of full colour, on which their figures could not be read.
const PALE = 1.6;

interface Chart {
  title: string;
  unit?: string;
  help: string;
  values: Values;
  scale: Scale;
  /** Drawn over the colours. */
  marks: ReactNode;
  /** Takes the place of the colour scale. */
  legend?: ReactNode;
}

function planeCharts(map: ValueMap, actions: string[]): Chart[] {
  const { flatten } = geometryOf(map);
  const [values, greedy] = [flatten(map.values), flatten(map.actions)];
  const marks = <Visited map={map} />;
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
      legend: [...new Set(greedy)]
        .sort((one, other) => one - other)
        .map((action) => <Action key={action} names={actions} index={action} />),
    },
  ];
}

function gridCharts(map: ValueMap, actions: string[]): Chart[] {
  const { grid, optimum } = map;
  const open = grid!.terrain.flat().map((terrain) => terrain === "floor" || terrain === "start");
  const onOpenGround = (table: Values[]) => table.flat().map((value, index) => (open[index] ? value : null));
  const chart = (table: Values[], scale: Scale, arrows?: number[][]) => {
    const values = onOpenGround(table);
    const shades = arrows && scale;
    return { values, scale, marks: <Squares {...{ map, values, shades, arrows, actions }} /> };
  };
  const scale = orderedScale([...onOpenGround(map.values), ...onOpenGround(optimum?.values ?? [])]);
  const visits = map.visits.flat();
  const learnt = {
    title: "Value",
    unit: "max Q, and the greedy move",
    help: "The return that the agent expects from each square, and the way that it goes. On slippery ground the safest move can point away from the goal.",
    ...chart(
      map.values,
      scale,
      map.actions.flat().map((action) => [action]),
    ),
  };
  const visited = {
    title: "Visits",
    unit: map.visited_in === "training" ? "in recent training" : "in one game",
    help: "Where the agent has been lately. What it seldom visits, it learns badly.",
    ...chart(map.visits, orderedScale([0, ...visits]), []),
  };
  if (!optimum) return [learnt, visited];
  return [
    learnt,
    {
      title: "True value",
      unit: "max Q*, and every optimal move",
      help: "Worked out by value iteration from the environment's own model, which the agent never sees.",
      ...chart(optimum.values, scale, optimum.actions.flat()),
    },
    {
      title: "Error",
      unit: "max Q − max Q*",
      help: "Orange is where the agent overestimates, and blue where it underestimates.",
      ...chart(optimum.errors, signedScale([PALE * reachOf(onOpenGround(optimum.errors))])),
    },
    visited,
  ];
}

export function Maps({ run, playback, map }: TabProps & { map: ValueMap }) {
  const [pointed, onCursor] = useState<Cell>();
  const cursor = pointed && map.q_values[pointed.row]?.[pointed.column] && pointed;
  const survey = { map, frames: playback.frames, cursor, onCursor };
  const charts = useMemo(() => (map.grid ? gridCharts : planeCharts)(map, run.actions), [map, run.actions]);
  const columns = map.xs.length;
  return (
    <div className={styles.layout}>
      <div className={styles.maps} data-wide={map.grid !== null && columns > 2 * map.values.length}>
        {charts.map(({ values, scale, marks, legend, ...about }) => (
          <Section
            key={about.title}
            {...about}
            aside={legend ? <div className="row small">{legend}</div> : <ScaleKey scale={scale} />}
          >
            <Plane label={`Map: ${about.title}`} {...survey}>
              <HeatMap label={about.title} values={values} columns={columns} scale={scale} />
              {marks}
            </Plane>
          </Section>
        ))}
      </div>
      <aside className="card padded stack">
        <SmallGame run={run} playback={playback} />
        <p className="muted small">
          The ring is the agent in this game.{" "}
          {!map.grid &&
            `Dots are states from ${map.visited_in === "training" ? "recent training episodes" : "one of its games"}.`}
        </p>
        {map.optimum && (
          <p className="figures">
            The greedy move is optimal in <b>{formatPercent(map.optimum.optimal_share)}</b> of the states.
            Over all moves, good and bad, Q is off by <b>{formatValue(map.optimum.mean_error)}</b> on average.
          </p>
        )}
        <Held map={map} />
        <Reading map={map} cursor={cursor} actions={run.actions} />
      </aside>
    </div>
  );
}
