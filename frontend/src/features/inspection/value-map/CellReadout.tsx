import { ActionBars } from "@/features/inspection/ActionBars";
import type { Run, ValueMap } from "@/shared/api/types";
import { formatValue, plural } from "@/shared/lib/format";
import type { Cell } from "./geometry";

/** The Q-values of the cell under the cursor. */
export function CellReadout({ map, cursor, run }: { map: ValueMap; cursor?: Cell; run: Run }) {
  if (!cursor)
    return <p className="muted small">Point at a map, or use the arrow keys on it, to read Q-values.</p>;
  const { row, column } = cursor;
  const qValues = map.q_values[row]![column]!;
  // Null also stands for a value that is not finite, but then the cell has no max Q either.
  const isMasked = run.config.actions.masks && map.values[row]![column] !== null;
  const illegal = isMasked ? [...qValues.keys()].filter((action) => qValues[action] === null) : [];
  const where = [
    [map.dimensions[map.x], map.xs[column]] as const,
    [map.dimensions[map.y ?? -1], map.ys[row]] as const,
  ].flatMap(([dimension, value]) => (dimension ? `${dimension.name} ${formatValue(value)}` : []));
  return (
    <div className="small figures" role="status">
      <ActionBars
        label="Q-values of this cell"
        names={run.actions}
        values={qValues}
        illegal={illegal}
        marked={map.actions[row]![column]}
      />
      <p className="muted">{[...where, plural(map.visits[row]![column]!, "visit")].join(" · ")}</p>
    </div>
  );
}
