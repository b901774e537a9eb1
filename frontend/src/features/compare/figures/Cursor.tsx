import { useEffect, useState, type PointerEvent } from "react";
import { clamp } from "lodash-es";
import { useStore } from "@nanostores/react";
import { atom } from "nanostores";
import type { Box } from "./Axes";
import type { Scale } from "./scales";

/** Where the pointer is along the axis that the page's curves share. */
export const cursor = atom<number | null>(null);

const MIN_DRAG_PIXELS = 4;

interface CursorProps {
  box: Box;
  x: Scale;
  format: (value: number) => string;
  onZoom: (span: [number, number] | null) => void;
}

export function Cursor({ box, x, format, onZoom }: CursorProps) {
  const { left, right, top, bottom, rem } = box;
  const at = useStore(cursor);
  const [anchor, setAnchor] = useState<number | null>(null);
  const place = at === null ? null : x(at);

  // An element that unmounts under the pointer gets no pointerleave event.
  useEffect(() => () => cursor.set(null), []);

  function follow({ clientX, currentTarget }: PointerEvent): number {
    const across = clamp(clientX - currentTarget.getBoundingClientRect().left, 0, right - left);
    cursor.set(x.invert(left + across));
    return left + across;
  }

  function release(event: PointerEvent) {
    const end = follow(event);
    if (anchor !== null && Math.abs(end - anchor) >= MIN_DRAG_PIXELS)
      onZoom([x.invert(Math.min(anchor, end)), x.invert(Math.max(anchor, end))]);
    setAnchor(null);
  }

  return (
    <g data-cursor>
      {at !== null && place !== null && (
        <>
          <path d={`M${place},${top}V${bottom}`} stroke="var(--muted)" />
          {anchor !== null && (
            <path d={`M${anchor},${top}V${bottom}H${place}V${top}Z`} fill="var(--accent)" opacity={0.18} />
          )}
          <text x={right} y={bottom + 2.3 * rem} textAnchor="end">
            {format(at)}
          </text>
        </>
      )}
      <rect
        x={left}
        y={top}
        width={Math.max(0, right - left)}
        height={Math.max(0, bottom - top)}
        fill="transparent"
        style={{ cursor: "crosshair", touchAction: "pan-y" }}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setAnchor(follow(event));
        }}
        onPointerMove={follow}
        onPointerUp={release}
        onPointerCancel={() => setAnchor(null)}
        onPointerLeave={() => cursor.set(null)}
        onDoubleClick={() => onZoom(null)}
      />
    </g>
  );
}
