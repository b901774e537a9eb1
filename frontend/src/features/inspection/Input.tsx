import type { NetworkInput } from "@/shared/api/types";
import { signedScale } from "@/shared/drawing/colorScales";
import { HeatMap } from "@/shared/drawing/HeatMap";
import { SheetPicture } from "@/shared/drawing/SheetPicture";
import { formatCount, formatPrecise, formatFixed, plural } from "@/shared/lib/format";
import styles from "./inspection.module.css";

const MAX_CELLS_ACROSS = 128;
/** A stack of frames is one row, like the frames beside it. A grid's many planes would be too small in one. */
const stripAspect = (tiles: number) => (tiles <= 4 ? tiles ** 2 : 3);
const steady = (value: number | null) =>
  Number.isInteger(value) ? formatPrecise(value) : formatFixed(value);

/** In words: how much the network is given, and what was done to the observations. */
export function describeInput({ size, steps, row }: NetworkInput): string {
  const given =
    row === null ? `The network is given ${plural(size, "number")}` : `Row ${formatCount(row)} is looked up`;
  return steps.length === 0 ? `${given}, just as observed.` : `${given}. ${steps.join(" ")}`;
}

interface InputProps {
  input: NetworkInput;
  /** Show only the final inputs, without the raw values and their scaling. */
  brief?: boolean;
}

function FeatureTable({ input: { features, size }, brief }: InputProps) {
  const scaled = !brief && features.some(({ scale }) => scale !== 1);
  const centred = !brief && features.some(({ mean }) => mean !== 0);
  return (
    <div className={styles.inputs} role="group" aria-label="Inputs" tabIndex={0}>
      <table className="small figures">
        <thead>
          <tr>
            <th>Input</th>
            <th>Feature</th>
            {(scaled || centred) && <th>Observed</th>}
            {centred && <th>− mean</th>}
            {scaled && <th>× scale</th>}
            <th>Given</th>
          </tr>
        </thead>
        <tbody>
          {features.map(({ index, name, age, observed, mean, scale, given }, place) => (
            <tr key={place}>
              <td>{index}</td>
              <th>
                {name}
                {age > 0 && <span className="muted"> (t−{age})</span>}
              </th>
              {(scaled || centred) && <td>{steady(observed)}</td>}
              {centred && <td>{formatPrecise(mean)}</td>}
              {scaled && <td>{formatPrecise(scale)}</td>}
              <td>
                <b>{size > features.length ? steady(given) : formatFixed(given)}</b>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The numbers that the first layer computes with. A table has none: it looks a row up. */
export function Input({ input, brief }: InputProps) {
  const { planes, values, features } = input;
  if (planes) {
    return (
      <div className={styles.planes}>
        <SheetPicture
          label="The network's input"
          sheet={planes}
          aspect={brief ? 1 : stripAspect(planes.tiles)}
        />
      </div>
    );
  }
  if (!values) return null;
  return (
    <>
      {values.length > features.length && (
        <div className={styles.inputCells}>
          <HeatMap
            label="The network's input"
            values={values}
            columns={Math.min(values.length, MAX_CELLS_ACROSS)}
            scale={signedScale(values)}
          />
        </div>
      )}
      <FeatureTable input={input} brief={brief} />
    </>
  );
}
