import type { ConfigRequest } from "@/shared/api/types";

export const shellQuote = (text: string) =>
  /^[\w=.:/+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

const isBareWord = (text: string) =>
  /^[a-z][\w:-]*\w$/i.test(text) && !/^(true|false|null|yes|no|on|off)$/i.test(text);

/** Each `a.b=c`. The command reads c as YAML, which covers JSON, but takes a name as it stands. */
function settings(path: string, value: unknown): string[] {
  if (typeof value === "string" && (path === "name" || isBareWord(value))) return [`${path}=${value}`];
  const inner = value && typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : [];
  if (inner.length > 0 && inner.every(([key]) => /^\w+$/.test(key)))
    return inner.flatMap(([key, item]) => settings(`${path}.${key}`, item));
  return value === undefined ? [] : [`${path}=${JSON.stringify(value)}`];
}

/** The same request as a `qscope train` command. */
export function asCommand({ env, preset, ...rest }: ConfigRequest): string {
  const head = ["qscope", "train", env, ...(preset ? ["--preset", preset] : [])];
  const changes = Object.entries(rest).flatMap(([key, value]) => settings(key, value));
  return [
    head.map(String).map(shellQuote).join(" "),
    ...changes.map((each) => `--set ${shellQuote(each)}`),
  ].join(" \\\n  ");
}
