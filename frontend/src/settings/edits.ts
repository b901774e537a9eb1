import { parse, stringify } from "yaml";
import type { ConfigRequest } from "@/api/types";

/** What the user has changed, by dotted path. */
export type Edits = Record<string, unknown>;

export const valueIn = (config: unknown, path: string): unknown =>
  path.split(".").reduce((part, key) => (part as Record<string, unknown> | null | undefined)?.[key], config);

/** Set a value, or with `undefined` take the edit back. Another `kind` drops its section's edits. */
export function withEdit(edits: Edits, path: string, value: unknown): Edits {
  const section = path.endsWith(".kind") ? path.slice(0, -"kind".length) : undefined;
  const kept = Object.entries(edits).filter(([key]) => key !== path && !(section && key.startsWith(section)));
  return Object.fromEntries(value === undefined ? kept : [...kept, [path, value]]);
}

export function toRequest(edits: Edits): ConfigRequest {
  const request: ConfigRequest = {};
  for (const [path, value] of Object.entries(edits)) {
    if (value === undefined) continue;
    const [first, second] = path.split(".") as [string, string?];
    request[first] = second ? { ...(request[first] as object | undefined), [second]: value } : value;
  }
  return request;
}

/** Read what was typed. What makes no sense is passed on as text, for the server to say what is wrong. */
export function parseValue(text: string): unknown {
  const ungrouped = /^\d{1,3}([,_ ]\d{3})+$/.test(text.trim()) ? text.replace(/\D/g, "") : text;
  try {
    const value: unknown = parse(ungrouped, { logLevel: "error" });
    // JSON would turn an infinite number into null, which is a valid value of some settings.
    return typeof value === "number" && !Number.isFinite(value) ? text : value;
  } catch {
    return text;
  }
}

export function showValue(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "string") return value;
  return stringify(value, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 }).trim();
}
