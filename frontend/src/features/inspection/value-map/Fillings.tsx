import { ArrowUp, Flag, X } from "lucide-react";
import { memo } from "react";
import type { ValueMap } from "@/shared/api/types";
import type { Scale } from "@/shared/drawing/scales";
import { formatToShow, formatValue } from "@/shared/lib/format";
import { shareOf, type Values } from "@/shared/lib/numbers";
import { geometryOf } from "./geometry";
import styles from "./ValueMap.module.css";

const TURNS = { up: 0, right: 90, down: 180, left: 270 };

/** A square has room for about three digits. */
const formatSquare = (value: number) =>
  Math.abs(value) < 1 && value !== 0 ? formatToShow(value, 1) : formatValue(value);

export const Visited = memo(function Visited({ map }: { map: ValueMap }) {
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

interface SquaresProps {
  map: ValueMap;
  /** In reading order, as are `arrows`. */
  values: Values;
  /** Given where the squares are coloured from dark to light, so that their ink can stand out. */
  shades?: Scale;
  arrows?: number[][];
  actions: string[];
}

/** A grid world's squares: the terrain, and on open ground a number and the arrows of some actions. */
export function Squares({ map: { grid }, values, shades, arrows, actions }: SquaresProps) {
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
        const ink = shades && value !== null && (shareOf(value, shades.range) > 0.52 ? "dark" : "light");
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
            {value !== null && <data>{formatSquare(value)}</data>}
          </div>
        );
      })}
    </div>
  );
}
