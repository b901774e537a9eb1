import { useState } from "react";
import { ActionShares } from "@/features/inspection/ActionBars";
import { formatValue } from "@/shared/lib/format";
import type { Values } from "@/shared/lib/numbers";
import styles from "./Network.module.css";
import { softmax } from "./softmax";

interface SoftmaxBarsProps {
  actions: string[];
  qValues: Values;
  illegal: number[];
}

export function SoftmaxBars({ actions, qValues, illegal }: SoftmaxBarsProps) {
  const [exponent, setExponent] = useState(-1);
  const temperature = 10 ** exponent;
  const shares = softmax(qValues, temperature);
  return (
    <>
      <ActionShares label="Preferences" names={actions} values={shares} illegal={illegal} />
      <label className={`small figures ${styles.temperature}`}>
        <span>
          Temperature τ <b>{formatValue(temperature)}</b>
        </span>
        <input
          type="range"
          min={-3}
          max={2}
          step={0.25}
          value={exponent}
          aria-valuetext={formatValue(temperature)}
          onChange={({ target }) => setExponent(target.valueAsNumber)}
        />
        <span className="muted">It only changes this picture. Near 0, all goes to the greedy action.</span>
      </label>
    </>
  );
}
