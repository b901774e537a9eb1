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

const MOVES: Record<string, [down: number, right: number]> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

/** What the maps of a tab share. */
interface Survey {
  map: ValueMap;
  frames: Frames;
  cursor?: Cell;
  onCursor: (cell?: Cell) => void;
}

const within = (index: number, count: number) => clamp(Math.floor(index), 0, count - 1);

function Agent({ map, frames }: Survey) {
  const ref = useRef<HTMLElement>(null);
  const makeMover = useCallback(() => {
    const [marker, { place }] = [ref.current!, geometryOf(map)];
    return ({ extras }: Frame) => {
      const [x, y] = [extras?.position?.[map.x], extras?.position?.[map.y ?? -1]];
      marker.hidden = x == null;
      const [left, top] = place(x ?? 0, y);
      Object.assign(marker.style, { left: `${100 * left}%`, top: `${100 * top}%` });
    };
  }, [map]);
  // With no rest between frames, the rings of several maps stay in step.
  useFrames(frames, makeMover, 0);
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
export function Plane({ label, children, ...survey }: Survey & { label: string; children: ReactNode }) {
  const { map, cursor, onCursor } = survey;
  const { rows, columns, across, up, flip } = geometryOf(map);
  const pointAt = (down: number, right: number) =>
    onCursor({ row: flip(within(down, rows)), column: within(right, columns) });

  function follow({ currentTarget, clientX, clientY }: PointerEvent) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    pointAt((rows * (clientY - top)) / height, (columns * (clientX - left)) / width);
  }

  function walk(event: KeyboardEvent) {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    if (cursor) pointAt(flip(cursor.row) + move[0], cursor.column + move[1]);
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
        onPointerMove={follow}
        onPointerDown={follow}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && onCursor(undefined)}
        onBlur={() => onCursor(undefined)}
        onKeyDown={walk}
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
        <Agent {...survey} />
      </div>
      {!map.grid && axis(map.x, map.xs, across)}
      {!map.grid && axis(map.y, map.ys, up)}
    </div>
  );
}
