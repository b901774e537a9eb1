import { Fragment, type ReactNode } from "react";
import styles from "./Equation.module.css";

export interface Term {
  symbol: ReactNode;
  /** A number, or a picture of many. */
  value: ReactNode;
  note?: ReactNode;
  /** What the equation works out. */
  isResult?: boolean;
}

/** An equation with its numbers filled in: each symbol stands over its value. Strings are the operators. */
export function Equation({ label, parts }: { label: string; parts: (Term | string | false)[] }) {
  return (
    <div className={styles.equation} role="group" aria-label={label}>
      {parts.map((part, index) => (
        <Fragment key={index}>
          {typeof part === "string" && <span className={styles.operator}>{part}</span>}
          {typeof part === "object" && (
            <div className={styles.term} data-result={part.isResult}>
              <span>{part.symbol}</span>
              <div className="figures">{part.value}</div>
              <small>{part.note}</small>
            </div>
          )}
        </Fragment>
      ))}
    </div>
  );
}
