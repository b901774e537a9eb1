import {
  useCallback,
  useRef,
  type CSSProperties,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
} from "react";
import { clamp } from "lodash-es";
import { useFrames, type Frames } from "@/features/playback/useFrames";
import type { ValueMap } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import type { Frame } from "@/shared/stream/frame";
import { geometryOf, type Cell } from "./geometry";
import styles from "./ValueMap.module.css";

const ARROW_STEPS: Record<string, [down: number, right: number]> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

/** What the maps of a tab share. */
interface MapProps {
  map: ValueMap;
  frames: Frames;
  cursor?: Cell;
  onCursor: (cell?: Cell) => void;
}

const within = (index: number, count: number) => clamp(Math.floor(index), 0, count - 1);

function AgentMarker({ map, frames }: MapProps) {
  const ref = useRef<HTMLElement>(null);
  const makeUpdater = useCallback(() => {
    const [marker, { place }] = [ref.current!, geometryOf(map)];
    return ({ extras }: Frame) => {
      const [x, y] = [extras?.position?.[map.x], extras?.position?.[map.y ?? -1]];
      marker.hidden = x == null;
      const [left, top] = place(x ?? 0, y);
      Object.assign(marker.style, { left: `${100 * left}%`, top: `${100 * top}%` });
    };
  }, [map]);
  // Not throttled, so that the markers of several maps move together.
  useFrames(frames, makeUpdater, 0);
  return <i ref={ref} className={styles.agent} role="img" aria-label="The agent" hidden />;
}

function Axis({ name, ends }: { name?: string; ends: number[] }) {
  return (
    <div className={`muted small figures ${styles.axis}`}>
      <span>{formatValue(ends[0])}</span>
      <b className="truncate">{name}</b>
      <span>{formatValue(ends[1])}</span>
    </div>
  );
}

/** A map's axes, its cursor and the live agent, over whatever fills its cells. */
export function MapArea({ label, children, ...shared }: MapProps & { label: string; children: ReactNode }) {
  const { map, cursor, onCursor } = shared;
  const { rows, columns, across, up, flip } = geometryOf(map);
  const pointAt = (down: number, right: number) =>
    onCursor({ row: flip(within(down, rows)), column: within(right, columns) });

  function onPointerMove({ currentTarget, clientX, clientY }: PointerEvent) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    pointAt((rows * (clientY - top)) / height, (columns * (clientX - left)) / width);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = ARROW_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    if (cursor) pointAt(flip(cursor.row) + step[0], cursor.column + step[1]);
    else pointAt(rows / 2, columns / 2);
  }

  const axis = (index: number | null, centres: number[], edges: number[]) => {
    const dimension = map.dimensions[index ?? -1];
    return (
      dimension && (
        <Axis name={dimension.name} ends={dimension.discrete ? [centres[0]!, centres.at(-1)!] : edges} />
      )
    );
  };

  return (
    <div
      className={styles.plane}
      data-grid={map.grid !== null}
      style={{ "--rows": rows, "--columns": columns } as CSSProperties}
    >
      <div
        className={styles.cells}
        data-line={rows === 1}
        role="group"
        aria-label={label}
        tabIndex={0}
        onPointerMove={onPointerMove}
        onPointerDown={onPointerMove}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && onCursor(undefined)}
        onBlur={() => onCursor(undefined)}
        onKeyDown={onKeyDown}
      >
        {children}
        {cursor && (
          <i
            className={styles.cursor}
            style={{
              left: `${(100 * cursor.column) / columns}%`,
              top: `${(100 * flip(cursor.row)) / rows}%`,
            }}
          />
        )}
        <AgentMarker {...shared} />
      </div>
      {!map.grid && axis(map.x, map.xs, across)}
      {!map.grid && axis(map.y, map.ys, up)}
    </div>
  );
}
