import { actionStyle } from "@/shared/lib/theme";
import styles from "./ActionLabel.module.css";

/** An action's name, with the colour that it has everywhere. */
export function ActionLabel({ names, index }: { names: string[]; index: number }) {
  return (
    <span className={styles.action} style={actionStyle(index)}>
      {names[index]}
    </span>
  );
}
