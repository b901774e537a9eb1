import type { CSSProperties } from "react";
import { formatToShow } from "@/shared/lib/format";
import { maxAbs, type Values } from "@/shared/lib/numbers";
import styles from "./drawing.module.css";

interface MatrixProps {
  label: string;
  values: Values[];
  /** Headings, which count units from 0. */
  rows?: number[];
  columns?: number[];
  /** Show enough decimals for three digits of a value this size. By default, the largest value. */
  resolution?: number;
}

/** A few numbers, each tinted by its sign and size. */
export function Matrix({ label, values, rows, columns, resolution }: MatrixProps) {
  const reach = maxAbs(values.flat()) || 1;
  const tint = (value: number) =>
    ({
      "--tint": `var(${value < 0 ? "--negative" : "--positive"})`,
      "--strength": `${(38 * Math.abs(value)) / reach}%`,
    }) as CSSProperties;
  return (
    <table className={styles.matrix} aria-label={label}>
      <thead>
        <tr>
          {rows && <td />}
          {values[0]?.map((_, column) =>
            columns ? <th key={column}>{columns[column]}</th> : <td key={column} />,
          )}
        </tr>
      </thead>
      <tbody>
        {values.map((row, index) => (
          <tr key={index}>
            {rows && <th>{rows[index]}</th>}
            {row.map((value, column) => (
              <td key={column} style={tint(value ?? 0)}>
                {formatToShow(value, resolution ?? reach)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
