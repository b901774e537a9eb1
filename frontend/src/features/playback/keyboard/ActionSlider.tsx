import { useState } from "react";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { Button } from "@/shared/ui/Button";
import styles from "./KeyboardControls.module.css";

interface ActionSliderProps {
  actions: string[];
  illegal: number[];
  onTake: (action: number) => void;
}

/** Chooses among more actions than there is room for as buttons. */
export function ActionSlider({ actions, illegal, onTake }: ActionSliderProps) {
  const [action, setAction] = useState(0);
  const isIllegal = illegal.includes(action);
  return (
    <div className={`figures ${styles.slider}`}>
      <input
        type="range"
        aria-label="Action"
        aria-valuetext={actions[action]}
        max={actions.length - 1}
        value={action}
        onChange={({ target }) => setAction(target.valueAsNumber)}
      />
      <span className="truncate">
        <ActionLabel names={actions} index={action} />
      </span>
      <Button disabled={isIllegal} onClick={() => onTake(action)}>
        {isIllegal ? "Illegal" : "Take it"}
      </Button>
    </div>
  );
}
