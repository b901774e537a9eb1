import type { ReactNode } from "react";
import styles from "./Equation.module.css";

interface Term {
  symbol: ReactNode;
  /** A number, or a picture of many. */
  value: ReactNode;
  note?: ReactNode;
  /** What the equation works out. */
  isResult?: boolean;
}

/** An equation with its numbers filled in: each symbol stands over its value. Strings are the operators. */
export function Equation({ label, parts }: { label: string; parts: (Term | string)[] }) {
  return (
    <div className={styles.equation} role="group" aria-label={label}>
      {parts.map((part, index) => {
        if (typeof part === "string") return null;
        // A line breaks before an operator, and never after one.
        const [before, after] = [parts[index - 1], index === parts.length - 2 && parts[index + 1]];
        return (
          <div key={index}>
            {typeof before === "string" && <span className={styles.operator}>{before}</span>}
            <div className={styles.term} data-result={part.isResult}>
              <span>{part.symbol}</span>
              <div className="figures">{part.value}</div>
              <small>{part.note}</small>
            </div>
            {typeof after === "string" && <span className={styles.operator}>{after}</span>}
          </div>
        );
      })}
    </div>
  );
}
