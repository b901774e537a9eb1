import { actionStyle } from "@/shared/lib/theme";
import styles from "./Action.module.css";

/** An action's name, with the colour that it has everywhere. */
export function Action({ names, index }: { names: string[]; index: number }) {
  return (
    <span className={styles.action} style={actionStyle(index)}>
      {names[index]}
    </span>
  );
}
