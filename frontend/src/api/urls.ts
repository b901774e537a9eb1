const base = document.baseURI;

/** Every address is built from the page's base, so the dashboard works under a proxy's path prefix. */
export function appUrl(path: string, query: Record<string, string | number | boolean | undefined> = {}): URL {
  const url = new URL(path, base);
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(key, String(value));
  }
  return url;
}

export const thumbnailUrl = (id: string) => appUrl("api/environments/thumbnail", { id }).href;
export const weightsUrl = (checkpointId: number) => appUrl(`api/checkpoints/${checkpointId}/weights`).href;
