import { csvFormat } from "d3-dsv";

export type Row = Record<string, string | number | null | undefined>;

/** A spreadsheet would run text that starts like a formula. */
const escapeFormula = (value: Row[string]) =>
  typeof value === "string" && /^\s*[=+\-@]/.test(value) ? `'${value}` : value;

export const toCsv = (rows: Row[]) =>
  csvFormat(
    rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([name, value]) => [name, escapeFormula(value)])),
    ),
  ) + "\n";
