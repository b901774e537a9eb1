import { ArrowUp, Flag, X } from "lucide-react";
import { memo } from "react";
import type { ValueMap } from "@/shared/api/types";
import type { ColorScale } from "@/shared/drawing/colorScales";
import { formatToShow, formatValue } from "@/shared/lib/format";
import { normalize, type Values } from "@/shared/lib/numbers";
import { geometryOf } from "./geometry";
import styles from "./ValueMap.module.css";

const TURNS = { up: 0, right: 90, down: 180, left: 270 };

/** A square has room for about three digits. */
const formatCell = (value: number) =>
  Math.abs(value) < 1 && value !== 0 ? formatToShow(value, 1) : formatValue(value);

export const VisitedStates = memo(function VisitedStates({ map }: { map: ValueMap }) {
  const { place } = geometryOf(map);
  const dots = map.visited.map(([x, y]) => `M${place(x!, y).join(" ")}h0`).join("");
  return (
    <svg
      className={styles.visited}
      viewBox="0 0 1 1"
      preserveAspectRatio="none"
      role="img"
      aria-label="Visited states"
    >
      <path d={dots} />
      <path d={dots} />
    </svg>
  );
});

interface GridCellsProps {
  map: ValueMap;
  /** In reading order, as are `arrows`. */
  values: Values;
  /** The cells' dark-to-light scale, if they have one, to choose a text colour that contrasts. */
  shades?: ColorScale;
  arrows?: number[][];
  actions: string[];
}

/** A grid world's squares: the terrain, and on open ground a number and the arrows of some actions. */
export function GridCells({ map: { grid }, values, shades, arrows, actions }: GridCellsProps) {
  return (
    <div className={`figures ${styles.squares}`}>
      {grid!.terrain.flat().map((terrain, index) => {
        const value = values[index] ?? null;
        if (terrain === "goal" || terrain === "hazard") {
          return (
            <div key={index} data-terrain={terrain} title={terrain}>
              {terrain === "goal" ? <Flag /> : <X />}
            </div>
          );
        }
        const ink = shades && value !== null && (normalize(value, shades.range) > 0.52 ? "dark" : "light");
        return (
          <div key={index} data-terrain={terrain} data-ink={ink}>
            <span>
              {arrows?.[index]?.map((action) => {
                const direction = grid!.directions[action];
                return direction ? (
                  <ArrowUp
                    key={action}
                    role="img"
                    aria-label={direction}
                    style={{ rotate: `${TURNS[direction]}deg` }}
                  />
                ) : (
                  <small key={action}>{actions[action]}</small>
                );
              })}
            </span>
            {value !== null && <data>{formatCell(value)}</data>}
          </div>
        );
      })}
    </div>
  );
}
