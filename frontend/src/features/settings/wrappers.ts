import type { Problem } from "@/shared/api/errors";
import { showValue } from "./edits";

export interface Wrapper {
  name: string;
  /** A mapping, or the text that was typed for one. */
  kwargs?: unknown;
}

/** An experiment's YAML may hold anything here, such as a bare name. */
export const wrapperRows = (value: unknown): Wrapper[] =>
  (Array.isArray(value) ? value : []).map((item: unknown) =>
    item && typeof item === "object" ? { name: "", ...item } : { name: showValue(item) },
  );

export const swapped = <Item>(items: Item[], one: number, other: number) =>
  items.with(one, items[other]!).with(other, items[one]!);

/** Each refusal goes to the row that it names, such as `wrappers.1.name`, or else to the whole list. */
export function problemsByRow(problems: Problem[], count: number) {
  const within = (path: string) => problems.find(({ field }) => `${field}.`.startsWith(`${path}.`));
  const ofRows = Array.from({ length: count }, (_, row) => within(`wrappers.${row}`));
  return { ofRows, ofList: problems.find(({ field }) => field === "wrappers") };
}
