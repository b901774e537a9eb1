import { useSearchParams } from "wouter";

/** Parses a whole number from the URL, which may hold anything. */
export const wholeNumber = (text: string) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined);

/** State kept in the query string, so that every view has a link. A key at its default is left out. */
export function useUrlState<Key extends string>(defaults: Record<Key, string>) {
  const [params, setParams] = useSearchParams();
  const state = { ...defaults };
  for (const key in defaults) state[key] = params.get(key) ?? defaults[key];

  function update(changes: Partial<Record<Key, string>>) {
    const next = new URLSearchParams(location.search);
    for (const key in changes) {
      const value = changes[key];
      if (value === undefined || value === defaults[key]) next.delete(key);
      else next.set(key, value);
    }
    setParams(next, { replace: true });
  }
  return [state, update] as const;
}
