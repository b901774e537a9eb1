import { keepEdits, type Edits } from "./edits";

/** The part of JSON Schema that the run config uses. */
export interface JsonSchema {
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  type?: string;
  description?: string;
  default?: unknown;
  const?: string;
  enum?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
}

export interface Field {
  /** Dotted, such as "optimizer.lr". */
  path: string;
  help: string;
  control: "switch" | "choice" | "text";
  options: string[];
  nullable: boolean;
  /** A list of mappings, which needs several lines. */
  long: boolean;
  default: unknown;
}

interface Group {
  name: string;
  help: string;
  fields: Field[];
}

/** Chosen elsewhere on the page. */
const NOT_SETTINGS = ["env", "preset", "name"];

function fieldOf(path: string, schema: JsonSchema): Field {
  const control = schema.enum ? "choice" : schema.type === "boolean" ? "switch" : "text";
  return {
    path,
    help: schema.description ?? "",
    control,
    options: schema.enum ?? [],
    nullable: schema.anyOf?.some(({ type }) => type === "null") ?? false,
    long: schema.items?.$ref !== undefined,
    default: schema.default,
  };
}

function sectionFields(name: string, variants: JsonSchema[], valueOf: (path: string) => unknown): Field[] {
  const path = `${name}.kind`;
  const kinds = variants.flatMap(({ properties }) => properties?.kind?.const ?? []);
  const variant = variants[kinds.indexOf(valueOf(path) as string)] ?? variants[0]!;
  const fields = Object.entries(variant.properties ?? {})
    .filter(([key]) => key !== "kind")
    .map(([key, schema]) => fieldOf(`${name}.${key}`, schema));
  return kinds.length
    ? [fieldOf(path, { enum: kinds, description: variant.description }), ...fields]
    : fields;
}

/** The form for a config: its plain settings, then each section in the shape that its `kind` gives it. */
export function groupsOf(root: JsonSchema, valueOf: (path: string) => unknown): Group[] {
  const resolve = (schema: JsonSchema) => root.$defs?.[schema.$ref?.split("/").at(-1) ?? ""] ?? schema;
  const training: Group = { name: "training", help: "What to run, and the learning rule.", fields: [] };
  const groups = [training];
  for (const [name, schema] of Object.entries(root.properties ?? {})) {
    const variants = (schema.oneOf ?? schema.anyOf ?? [schema])
      .map(resolve)
      .filter(({ properties }) => properties);
    if (variants.length === 0) {
      if (!NOT_SETTINGS.includes(name))
        training.fields.push(fieldOf(name, { ...resolve(schema), ...schema }));
    } else if (valueOf(name) !== null) {
      groups.push({ name, help: schema.description ?? "", fields: sectionFields(name, variants, valueOf) });
    }
  }
  return groups;
}

/** Drop the edits of a section that do not apply once `path`, such as "target.kind", is `kind`. */
export function editsForKind(root: JsonSchema, edits: Edits, path: string, kind: unknown): Edits {
  const fields = groupsOf(root, (other) => (other === path ? kind : undefined)).flatMap(
    ({ fields }) => fields,
  );
  const section = path.slice(0, -"kind".length);
  return keepEdits(
    edits,
    (edited) => !edited.startsWith(section) || fields.some((field) => field.path === edited),
  );
}
