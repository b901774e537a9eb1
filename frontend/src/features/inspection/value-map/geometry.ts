import type { ValueMap } from "@/shared/api/types";
import { normalize, type Range } from "@/shared/lib/numbers";

export interface Cell {
  row: number;
  column: number;
}

/** From the outer edge of the first cell to that of the last. */
function edgesOf(centres: number[]): Range {
  const [first = 0, second = first + 1] = centres;
  const half = (second - first) / 2;
  return [first - half, (centres.at(-1) ?? 0) + half];
}

/** How a map's tables lie on the screen. A grid world's rows run downwards, and any other axis upwards. */
export function geometryOf({ xs, ys, grid, values }: Pick<ValueMap, "xs" | "ys" | "grid" | "values">) {
  const [across, up] = [edgesOf(xs), edgesOf(ys)];
  const [rows, columns] = [values.length, xs.length];
  const flip = (row: number) => (grid ? row : rows - 1 - row);
  return {
    rows,
    columns,
    across,
    up,
    /** Turns a row of the tables into one of the screen, and back. */
    flip,
    /** A table's cells in reading order. */
    flatten: <Item>(table: Item[][]) => table.flatMap((_, row) => table[flip(row)]!),
    /**
     * A state's place, in shares of the width and height from the top left.
     * What is off the map is at its edge.
     */
    place: (x: number, y: number | null | undefined): [left: number, top: number] => {
      const height = rows === 1 || y == null ? 0.5 : normalize(y, up);
      return [normalize(x, across), grid ? height : 1 - height];
    },
  };
}
