const base = document.baseURI;

type Value = string | number | boolean;

/** Every URL is built from the page's base, so the dashboard works under a proxy's path prefix. */
export function appUrl(path: string, query: Record<string, Value | Value[] | undefined> = {}): URL {
  const url = new URL(path, base);
  for (const [key, value] of Object.entries(query)) {
    for (const each of [value ?? []].flat()) url.searchParams.append(key, String(each));
  }
  return url;
}

export const thumbnailUrl = (id: string) => appUrl("api/environments/thumbnail", { id }).href;
export const weightsUrl = (checkpointId: number) => appUrl(`api/checkpoints/${checkpointId}/weights`).href;
