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
  for (const [path, value] of Object.entries(edits)) {
    if (value === undefined) continue;
    const [first, second] = path.split(".") as [string, string?];
    request[first] = second ? { ...(request[first] as object | undefined), [second]: value } : value;
  }
  return request;
}

export function toEdits(request: ConfigRequest): Edits {
  const entries = Object.entries(request).flatMap(([key, value]): [string, unknown][] =>
    typeof value === "object" && value !== null && key !== "env_kwargs"
      ? Object.entries(value).map(([name, item]) => [`${key}.${name}`, item])
      : [[key, value]],
  );
  return Object.fromEntries(entries);
}

export function showValue(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "string") return value;
  return stringify(value, { ...YAML_STYLE, collectionStyle: "flow" }).trim();
}
