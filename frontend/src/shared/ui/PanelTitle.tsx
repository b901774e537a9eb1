import { useId } from "react";
import styles from "./PanelTitle.module.css";

/** A title that says how to read its panel, on hover or focus. */
export function PanelTitle({ title, unit, help }: { title: string; unit?: string; help: string }) {
  const helpId = useId();
  return (
    <div className={styles.title}>
      <h2 tabIndex={0} aria-describedby={helpId}>
        {title} {unit && !title.toLowerCase().includes(unit) && <span className="muted small">{unit}</span>}
      </h2>
      <p id={helpId} role="tooltip">
        {help}
      </p>
    </div>
  );
}
