import { isSeq, Document, visit } from "yaml";
import { parseValue, toRequest, type Edits } from "@/settings/edits";

interface VariantDraft {
  label: string;
  edits: Edits;
}

interface GridAxis {
  path: string;
  /** As typed, with commas between. */
  values: string;
}

/** An experiment as the form holds it. */
export interface Design {
  name: string;
  base: Edits;
  variants: VariantDraft[];
  grid: GridAxis[];
  seeds: string;
}

function valuesOf({ values }: GridAxis): unknown[] {
  const parsed = parseValue(`[${values}]`);
  return Array.isArray(parsed) ? parsed : [values];
}

/** Pairs, where an object would hide a repeated name that the server should refuse. */
function mappingOf(document: Document, entries: [string, unknown][]) {
  const mapping = document.createNode({});
  mapping.items = entries.map(([key, value]) => document.createPair(key, value));
  return mapping;
}

export function toYaml({ name, base, variants, grid, seeds }: Design): string {
  const document = new Document({ name, base: toRequest(base) }, { aliasDuplicateObjects: false });
  const parts = {
    variants: variants.map(({ label, edits }): [string, unknown] => [label, toRequest(edits)]),
    grid: grid.filter(({ path }) => path).map((axis): [string, unknown] => [axis.path, valuesOf(axis)]),
  };
  for (const [key, entries] of Object.entries(parts))
    if (entries.length > 0) document.set(key, mappingOf(document, entries));
  document.set("seeds", document.createNode(parseValue(seeds.includes(",") ? `[${seeds}]` : seeds)));
  visit(document, (_, node) => {
    if (isSeq(node)) node.flow = true;
  });
  return document.toString({ flowCollectionPadding: false });
}
