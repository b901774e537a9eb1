import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { Empty } from "@/shared/ui/Notice";
import styles from "./inspection.module.css";

/** In place of a view: why it does not apply, and what to do `otherwise`. */
export function Inapplicable({ children, otherwise }: { children: ReactNode; otherwise?: ReactNode }) {
  return (
    <div className={`card ${styles.inapplicable}`} role="status">
      <Empty>
        <Info />
        <p>{children}</p>
        {otherwise}
      </Empty>
    </div>
  );
}
