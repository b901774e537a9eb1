import type { ValueMap } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { useSlice } from "./useSlice";
import styles from "./ValueMap.module.css";

export function AxisPickers({ map }: { map: ValueMap }) {
  const { slice, setAxes } = useSlice();
  const [x, y] = [slice.x ?? map.x, slice.y ?? map.y];
  if (y === null || map.dimensions.length <= 2) return null;
  // Choosing the other axis's dimension swaps the two.
  const axes = [
    { label: "Across", value: x, choose: (to: number) => setAxes(to, to === y ? x : y) },
    { label: "Up", value: y, choose: (to: number) => setAxes(to === x ? y : x, to) },
  ];
  return axes.map(({ label, value, choose }) => (
    <label key={label} className="row">
      <span className="muted small">{label}</span>
      <select value={value} onChange={({ target }) => choose(Number(target.value))}>
        {map.dimensions.map(({ name }, index) => (
          <option key={index} value={index}>
            {name}
          </option>
        ))}
      </select>
    </label>
  ));
}

/** A slider for each dimension that is not an axis. */
export function HeldSliders({ map: { dimensions, x, y } }: { map: ValueMap }) {
  const { slice, hold } = useSlice();
  const held = dimensions.map(({ held_at }, index) => slice.at?.[index] ?? held_at);
  if (dimensions.length <= 2) return null;
  return (
    <div className={`small figures ${styles.held}`}>
      <h3>The rest of the state is held at</h3>
      {dimensions.map(
        ({ name, low, high, discrete }, index) =>
          index !== x &&
          index !== y && (
            <label key={index}>
              <span className="muted truncate">{name}</span>
              <input
                type="range"
                min={low}
                max={high}
                step={discrete ? 1 : (high - low) / 100}
                value={held[index]}
                onChange={({ target }) => hold(held.with(index, target.valueAsNumber))}
              />
              <span aria-hidden>{formatValue(held[index])}</span>
            </label>
          ),
      )}
    </div>
  );
}
