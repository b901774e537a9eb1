import { useEffect, useState } from "react";

/**
 * Form state that survives Reload and Back, as a browser's own forms do. It belongs to the history entry,
 * so following a link to the page gives a fresh form.
 */
export function useDraft<Draft>(initial: Draft) {
  const [key] = useState(() => (history.state as { draft?: string } | null)?.draft ?? `draft-${Date.now()}`);
  const [draft, setDraft] = useState(() => {
    const saved = sessionStorage.getItem(key);
    return saved === null ? initial : (JSON.parse(saved) as Draft);
  });
  useEffect(() => sessionStorage.setItem(key, JSON.stringify(draft)), [key, draft]);
  // After every render, since a change of the address clears the entry's state.
  useEffect(() => {
    if (history.state === null) history.replaceState({ draft: key }, "");
  });
  return [draft, setDraft] as const;
}
