import type { UseQueryResult } from "@tanstack/react-query";
import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { isInapplicable } from "@/api/inspection";
import { asSentence } from "@/lib/format";
import { Empty, Pending } from "@/ui/Notice";
import styles from "./inspect.module.css";

interface AnswerProps<Data> {
  query: UseQueryResult<Data>;
  /** What to do when the view does not apply. */
  otherwise?: ReactNode;
  children: (data: Data) => ReactNode;
}

/** A view's content, or why there is none: it is on its way, it does not apply, or it failed. */
export function Answer<Data>({ query: { data, error }, otherwise, children }: AnswerProps<Data>) {
  if (error && isInapplicable(error)) {
    return (
      <div className={`card ${styles.inapplicable}`} role="status">
        <Empty>
          <Info />
          <p>{asSentence(error.message)}</p>
          {otherwise}
        </Empty>
      </div>
    );
  }
  return data === undefined || error ? <Pending error={error} /> : children(data);
}
