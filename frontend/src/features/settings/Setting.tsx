import { Undo2 } from "lucide-react";
import { useId, useState } from "react";
import { Sentence } from "@/shared/ui/Sentence";
import { showValue } from "./edits";
import type { Field } from "./fields";
import styles from "./Settings.module.css";

interface ControlProps {
  field: Field;
  value: unknown;
  /** `undefined` takes the edit back. */
  onChange: (value: unknown) => void;
}

interface Wiring {
  id: string;
  name: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

function TextControl({ field, value, onChange, ...wiring }: ControlProps & Wiring) {
  // While it has the focus only typing changes it: not being emptied, nor a preset that arrives late.
  const [typed, setTyped] = useState<string>();
  function change(text: string) {
    setTyped(text);
    if (text.trim() === "") onChange(field.nullable ? null : undefined);
    else onChange(text);
  }
  const Input = field.long ? "textarea" : "input";
  return (
    <Input
      {...wiring}
      value={typed ?? showValue(value)}
      placeholder={field.nullable ? "null" : undefined}
      autoComplete="off"
      spellCheck={false}
      onChange={(event) => change(event.target.value)}
      onFocus={() => setTyped(showValue(value))}
      onBlur={() => setTyped(undefined)}
    />
  );
}

function Control(props: ControlProps & Wiring) {
  const { field, value, onChange, ...wiring } = props;
  if (field.control === "switch") {
    return (
      <input
        {...wiring}
        type="checkbox"
        checked={value === true}
        onChange={(event) => onChange(event.target.checked)}
      />
    );
  }
  if (field.control !== "choice") return <TextControl {...props} />;
  return (
    <select {...wiring} value={showValue(value)} onChange={(event) => onChange(event.target.value)}>
      {field.options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

export interface SettingProps extends ControlProps {
  difference?: string;
  edited: boolean;
}

/** A setting's name, what it differs from, and a button to undo the edit. */
export function SettingName({
  field: { path },
  difference,
  edited,
  onChange,
  id,
}: SettingProps & { id?: string }) {
  return (
    <div className={styles.name}>
      <label htmlFor={id}>{path.split(".").at(-1)}</label>
      {difference && <span className="truncate">{difference}</span>}
      {edited && (
        <button type="button" aria-label={`Undo ${path}`} title="Undo" onClick={() => onChange(undefined)}>
          <Undo2 />
        </button>
      )}
    </div>
  );
}

export function Setting({ difference, edited, problem, ...control }: SettingProps & { problem?: string }) {
  const id = useId();
  const { path, help, long } = control.field;
  return (
    <div className={styles.setting} data-differs={difference !== undefined} data-long={long}>
      <SettingName {...control} {...{ id, difference, edited }} />
      <Control
        {...control}
        id={id}
        name={path}
        aria-describedby={`${id}-help`}
        aria-invalid={problem !== undefined}
      />
      <p id={`${id}-help`} data-problem={problem !== undefined}>
        <Sentence text={problem ?? help} />
      </p>
    </div>
  );
}
