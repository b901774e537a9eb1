import type { UseQueryResult } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { isInapplicable } from "@/shared/api/inspection";
import { asSentence } from "@/shared/lib/format";
import { Pending } from "@/shared/ui/Notice";
import { Inapplicable } from "./Inapplicable";

interface QueryViewProps<Data> {
  query: UseQueryResult<Data>;
  /** What to do when the view does not apply. */
  otherwise?: ReactNode;
  children: (data: Data) => ReactNode;
}

/** Renders a query's data, or says that it is loading, does not apply or failed. */
export function QueryView<Data>({ query, otherwise, children }: QueryViewProps<Data>) {
  // A query clears its error while it refetches, which would make the message flicker.
  const [lastError, setLastError] = useState(query.error);
  if (query.error && query.error !== lastError) setLastError(query.error);
  const { data, errorUpdatedAt, dataUpdatedAt } = query;
  const error = errorUpdatedAt > dataUpdatedAt ? (query.error ?? lastError) : null;

  if (error && isInapplicable(error)) {
    return <Inapplicable otherwise={otherwise}>{asSentence(error.message)}</Inapplicable>;
  }
  return data === undefined || error ? <Pending error={error} /> : children(data);
}
