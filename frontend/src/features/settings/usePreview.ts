import { useQuery } from "@tanstack/react-query";
import { useDebounce } from "use-debounce";
import { previewQuery } from "@/shared/api/catalogue";
import type { ConfigRequest } from "@/shared/api/types";

/** What the server makes of a request, asked once typing pauses. */
export function usePreview(request: ConfigRequest) {
  // As text, so that an equal request from a later render does not start the wait again.
  const [settled] = useDebounce(JSON.stringify(request), 250);
  const { data, error, isPlaceholderData } = useQuery(previewQuery(JSON.parse(settled) as ConfigRequest));
  return { data, error, isCurrent: settled === JSON.stringify(request) && !isPlaceholderData };
}
