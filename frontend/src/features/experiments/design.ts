import { Document, isSeq, parseDocument, visit, type ScalarTag } from "yaml";
import { showValue, toEdits, toRequest, YAML_STYLE, type Edits } from "@/features/settings/edits";
import type { ConfigRequest } from "@/shared/api/types";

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
  /** The form cannot edit these, and passes them on. */
  claims: unknown[];
  search?: unknown;
}

/** An experiment as the server has read it. */
interface ReadRequest {
  name?: string;
  base?: ConfigRequest;
  variants?: Record<string, ConfigRequest>;
  grid?: Record<string, unknown[]>;
  seeds?: number | number[];
  claims?: unknown[];
  search?: unknown;
}

export const FIRST_DESIGN: Design = {
  name: "My experiment",
  base: { env: "CartPole-v1", preset: "quick" },
  variants: [],
  grid: [],
  seeds: "5",
  claims: [],
};

export function toDesign(request: ReadRequest, labels: string[]): Design {
  // An object puts keys such as "64" in numerical order, so the order is taken from the full labels.
  const place = (label: string) => labels.findIndex((full) => `${full} · `.startsWith(`${label} · `));
  return {
    name: request.name ?? "",
    base: toEdits(request.base ?? {}),
    variants: Object.entries(request.variants ?? {})
      .map(([label, changes]) => ({ label, edits: toEdits(changes) }))
      .toSorted((one, other) => place(one.label) - place(other.label)),
    grid: Object.entries(request.grid ?? {}).map(([path, values]) => ({
      path,
      values: showValue(values).slice(1, -1),
    })),
    seeds: showValue(request.seeds ?? FIRST_DESIGN.seeds),
    claims: request.claims ?? [],
    search: request.search,
  };
}

/** Text that goes into the YAML as it was typed. */
class Unquoted {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
}

const UNQUOTED: ScalarTag = {
  tag: "!unquoted",
  default: true,
  identify: (value) => value instanceof Unquoted,
  resolve: (text) => text,
  stringify: ({ value }) => (value as Unquoted).text,
};

/** Writes typed numbers and lists without quotes, if that is valid YAML. The server reads both forms alike. */
function written(value: unknown) {
  const looksLikeData = typeof value === "string" && /^[\d[{][^#\n]*$/.test(value);
  return looksLikeData && parseDocument(`key: ${value}`).errors.length === 0 ? new Unquoted(value) : value;
}

/** In brackets, YAML would take `2,500` for two values, so such text goes to the server as it is. */
const writtenList = (text: string) => (/\d,\d|;/.test(text) ? text : written(`[${text}]`));

const writtenEdits = (edits: Edits) =>
  toRequest(Object.fromEntries(Object.entries(edits).map(([path, value]) => [path, written(value)])));

/** Built from pairs, since an object would hide a duplicate key that the server should refuse. */
function mappingOf(document: Document, entries: [string, unknown][]) {
  const mapping = document.createNode({});
  mapping.items = entries.map(([key, value]) => document.createPair(key, value));
  return mapping;
}

export function toYaml({ name, base, variants, grid, seeds, claims, search }: Design): string {
  const options = { ...YAML_STYLE, aliasDuplicateObjects: false, customTags: [UNQUOTED] };
  const document = new Document({ name, base: writtenEdits(base) }, options);
  const parts = {
    variants: variants.map(({ label, edits }): [string, unknown] => [label, writtenEdits(edits)]),
    grid: grid
      .filter(({ path, values }) => path || values)
      .map(({ path, values }): [string, unknown] => [path, writtenList(values)]),
  };
  for (const [key, entries] of Object.entries(parts))
    if (entries.length > 0) document.set(key, mappingOf(document, entries));
  if (search) document.set("search", document.createNode(search));
  document.set("seeds", document.createNode(/^\d.*, /.test(seeds) ? writtenList(seeds) : written(seeds)));
  visit(document, (_, node) => {
    if (isSeq(node)) node.flow = true;
  });
  if (claims.length > 0) document.set("claims", document.createNode(claims));
  return document.toString(YAML_STYLE);
}
