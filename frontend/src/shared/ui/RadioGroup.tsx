import { useId } from "react";
import styles from "./RadioGroup.module.css";

interface RadioGroupProps<Value> {
  label: string;
  look?: "segments" | "tabs";
  options: readonly { value: Value; label: string; hint?: string; disabled?: boolean }[];
  value: Value;
  onChange: (value: Value) => void;
}

/** One of a few options. They are radio buttons underneath, so the arrow keys work. */
export function RadioGroup<Value extends string>({
  label,
  look = "segments",
  options,
  value,
  onChange,
}: RadioGroupProps<Value>) {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className={`${styles.choice} ${styles[look]}`}>
      {options.map((option) => (
        <label key={option.value} title={option.hint}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}
