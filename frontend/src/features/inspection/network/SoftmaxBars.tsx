import { useState } from "react";
import { ActionBars } from "@/features/inspection/ActionBars";
import { formatPercent, formatValue } from "@/shared/lib/format";
import type { Values } from "@/shared/lib/numbers";
import styles from "./Network.module.css";
import { softmax } from "./softmax";

export function SoftmaxBars({ actions, qValues }: { actions: string[]; qValues: Values }) {
  const [exponent, setExponent] = useState(-1);
  const temperature = 10 ** exponent;
  const shares = softmax(qValues, temperature);
  return (
    <>
      <ActionBars
        label="Preferences"
        names={actions}
        values={shares}
        lengths={shares.map((share) => share / (Math.max(...shares) || 1))}
        format={formatPercent}
      />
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
