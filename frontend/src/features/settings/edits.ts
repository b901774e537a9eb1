import { cloneDeep, isPlainObject, set, sortBy } from "lodash-es";
import { stringify } from "yaml";
import type { ConfigRequest } from "@/shared/api/types";

/** What the user has changed, by dotted path. What was typed stays text, which only the server reads. */
export type Edits = Record<string, unknown>;

/** Typed text, for a body that declares a number. The server reads `0,5` or `100,000`, or says why it cannot. */
export const asTyped = (text: string) => text as unknown as number;

/** Quotes the text "no", which the server would read as false. */
export const YAML_STYLE = { compat: "yaml-1.1", flowCollectionPadding: false, lineWidth: 0 } as const;

export const valueIn = (config: unknown, path: string): unknown =>
  path.split(".").reduce((part, key) => (part as Record<string, unknown> | null | undefined)?.[key], config);

export const keepEdits = (edits: Edits, isKept: (path: string) => boolean): Edits =>
  Object.fromEntries(Object.entries(edits).filter(([path]) => isKept(path)));

/** Set a value, or with `undefined` take the edit back. */
export const withEdit = (edits: Edits, path: string, value: unknown): Edits =>
  value === undefined ? keepEdits(edits, (other) => other !== path) : { ...edits, [path]: value };

export function toRequest(edits: Edits): ConfigRequest {
  const request: ConfigRequest = {};
  // A section comes before its keys, so that `loss: custom` can become `loss: {kind: custom, name}`.
  for (const [path, value] of sortBy(Object.entries(edits), ([path]) => path.includes("."))) {
    if (value === undefined) continue;
    const keys = path.split(".") as [string, ...string[]];
    if (keys.length > 1 && typeof request[keys[0]] === "string")
      request[keys[0]] = { kind: request[keys[0]] };
    set(request, keys, cloneDeep(value));
  }
  return request;
}

export function toEdits(request: ConfigRequest, prefix = ""): Edits {
  const entries = Object.entries(request).flatMap(([key, value]): [string, unknown][] => {
    const holdsSettings = prefix ? key === "kwargs" && !prefix.includes("kwargs") : key !== "env_kwargs";
    if (holdsSettings && isPlainObject(value))
      return Object.entries(toEdits(value as Edits, `${prefix}${key}.`));
    return [[`${prefix}${key}` === "loss.kind" ? "loss" : prefix + key, value]];
  });
  return Object.fromEntries(entries);
}

export function showValue(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "string") return value;
  return stringify(value, { ...YAML_STYLE, collectionStyle: "flow" }).trim();
}
