import type { RegisteredPart } from "@/shared/api/types";
import { keepEdits, type Edits } from "./edits";

/** The part of JSON Schema that the run config uses. */
export interface JsonSchema {
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  type?: string;
  additionalProperties?: unknown;
  description?: string;
  default?: unknown;
  const?: string;
  enum?: unknown[];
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
  /** It may need several lines, as a list of mappings does. */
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

/** These change the environment itself, and so what a preset makes of it. */
export const ENV_SETTINGS = ["env_kwargs", "wrappers"];

function fieldOf(path: string, schema: JsonSchema): Field {
  const control = schema.enum ? "choice" : schema.type === "boolean" ? "switch" : "text";
  return {
    path,
    help: schema.description ?? "",
    control,
    options: schema.enum?.map(String) ?? [],
    nullable: schema.anyOf?.some(({ type }) => type === "null") ?? false,
    long: schema.items?.$ref !== undefined || ENV_SETTINGS.includes(path),
    default: schema.default,
  };
}

type ValueOf = (path: string) => unknown;

/** A user's part is chosen from those registered, and each of its settings gets a field. */
function partFields(section: string, generic: Field[], parts: RegisteredPart[], valueOf: ValueOf): Field[] {
  const part = parts.find(({ name }) => name === valueOf(`${section}.name`));
  if (!part) return generic;
  const { properties = {}, additionalProperties } = part.settings as JsonSchema;
  return generic.flatMap((field) => {
    if (field.path === `${section}.name`)
      return fieldOf(field.path, { enum: parts.map(({ name }) => name), description: part.description });
    if (field.path !== `${section}.kwargs` || additionalProperties) return field;
    return Object.entries(properties).map(([key, schema]) => fieldOf(`${field.path}.${key}`, schema));
  });
}

function sectionFields(
  name: string,
  variants: JsonSchema[],
  parts: RegisteredPart[],
  valueOf: ValueOf,
): Field[] {
  const path = `${name}.kind`;
  const kinds = variants.flatMap(({ properties }) => properties?.kind?.const ?? []);
  const variant = variants[kinds.indexOf(valueOf(path) as string)] ?? variants[0]!;
  const fields = Object.entries(variant.properties ?? {})
    .filter(([key]) => key !== "kind")
    .map(([key, schema]) => fieldOf(`${name}.${key}`, schema));
  const kind = kinds.length > 1 ? [fieldOf(path, { enum: kinds, description: variant.description })] : [];
  return [...kind, ...partFields(name, fields, parts, valueOf)];
}

/** The kind of a setting that is a plain name or a section, as `loss` is. */
export const kindOf = (value: unknown) => (value as { kind?: unknown } | null | undefined)?.kind ?? value;

/** The form for a config: its plain settings, then each section in the shape that its `kind` gives it. */
export function groupsOf(root: JsonSchema, valueOf: ValueOf, allParts: RegisteredPart[] = []): Group[] {
  const resolve = (schema: JsonSchema) => root.$defs?.[schema.$ref?.split("/").at(-1) ?? ""] ?? schema;
  const training: Group = { name: "training", help: "What to run, and how to learn.", fields: [] };
  const groups = [training];
  for (const [name, schema] of Object.entries(root.properties ?? {})) {
    const options = (schema.oneOf ?? schema.anyOf ?? [schema]).map(resolve);
    const variants = options.filter(({ properties }) => properties);
    const parts = allParts.filter(({ kind }) => kind === name);
    const names = variants.length > 0 ? options.find((option) => option.enum)?.enum : undefined;
    const isCustom = kindOf(valueOf(name)) === "custom";
    if (names) {
      const offered = parts.length > 0 || isCustom ? [...names, "custom"] : names;
      training.fields.push(fieldOf(name, { ...schema, enum: offered }));
    } else if (variants.length === 0 && !NOT_SETTINGS.includes(name)) {
      training.fields.push(fieldOf(name, { ...resolve(schema), ...schema }));
    }
    if (variants.length > 0 && (names ? isCustom : valueOf(name) !== null)) {
      const help = (names ? variants[0]! : schema).description ?? "";
      groups.push({ name, help, fields: sectionFields(name, variants, parts, valueOf) });
    }
  }
  return groups;
}

/** Drop the edits of a section that do not apply once `path`, such as "target.kind" or "loss", is `kind`. */
export function editsForKind(root: JsonSchema, edits: Edits, path: string, kind: unknown): Edits {
  const fields = groupsOf(root, (other) => (other === path ? kind : undefined)).flatMap(
    ({ fields }) => fields,
  );
  return keepEdits(
    edits,
    (edited) =>
      !edited.startsWith(`${sectionOf(path)}.`) ||
      fields.some((field) => field.path.includes(".") && `${edited}.`.startsWith(`${field.path}.`)),
  );
}

export const isKindPath = (path: string) => path === "loss" || path === `${sectionOf(path)}.kind`;

export const sectionOf = (path: string) => path.split(".")[0]!;
