import { useQuery } from "@tanstack/react-query";
import type { KeyboardEvent } from "react";
import { configSchemaQuery, partsQuery } from "@/shared/api/catalogue";
import type { Problem } from "@/shared/api/errors";
import type { RunConfig } from "@/shared/api/types";
import { Pending } from "@/shared/ui/Notice";
import { keepEdits, showValue, valueIn, withEdit, type Edits } from "./edits";
import { editsForKind, groupsOf, isKindPath, kindOf, sectionOf, type Field } from "./fields";
import { Setting } from "./Setting";
import styles from "./Settings.module.css";

interface SettingsFormProps {
  /** The values of the settings that have not been edited. */
  config: RunConfig;
  /** What differences are marked against, and what to call it. */
  baseline: RunConfig;
  baselineName: string;
  edits: Edits;
  problems: Problem[];
  onChange: (edits: Edits) => void;
}

/** People press Enter to finish a value, which in a dialog's form would start the run. */
function keepEnterFromSubmitting(event: KeyboardEvent) {
  if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
}

/** Every setting of a run, generated from the server's config schema. */
export function SettingsForm({
  config,
  baseline,
  baselineName,
  edits,
  problems,
  onChange,
}: SettingsFormProps) {
  const { data: schema, error } = useQuery(configSchemaQuery);
  const { data: parts } = useQuery(partsQuery);
  if (!schema) return <Pending error={error} />;
  const valueOf = (path: string) => (path in edits ? edits[path] : valueIn(config, path));

  const change = (path: string, value: unknown) => {
    const section = sectionOf(path);
    let next = withEdit(edits, path, value);
    if (isKindPath(path)) {
      const kind = value ?? kindOf(valueIn(baseline, path));
      next = editsForKind(schema, next, path, kind);
      if (kind === "custom" && !valueIn(baseline, `${section}.name`))
        next = withEdit(next, `${section}.name`, parts?.find((part) => part.kind === section)?.name);
    } else if (path === `${section}.name`) {
      next = keepEdits(next, (edited) => !edited.startsWith(`${section}.kwargs`));
    }
    onChange(next);
  };

  function renderField(field: Field) {
    const { path } = field;
    const given = field.control === "choice" ? kindOf(valueOf(path)) : valueOf(path);
    const value = given === undefined ? field.default : given;
    const original = field.control === "choice" ? kindOf(valueIn(baseline, path)) : valueIn(baseline, path);
    const differs = path in edits || (original !== undefined && showValue(value) !== showValue(original));
    return (
      <Setting
        key={path}
        field={field}
        value={value}
        difference={differs ? `${baselineName}: ${showValue(original) || "not set"}` : undefined}
        edited={path in edits}
        problem={problems.find((problem) => `${problem.field}.`.startsWith(`${path}.`))?.cause}
        onChange={(next) => change(path, next)}
      />
    );
  }

  return (
    <div onKeyDown={keepEnterFromSubmitting}>
      {groupsOf(schema, valueOf, parts).map(({ name, help, fields }) => (
        <section key={name} className={styles.group} aria-label={name}>
          <header>
            <h3>{name}</h3>
            <p className="muted small">{help}</p>
          </header>
          <div className={styles.fields}>{fields.map(renderField)}</div>
        </section>
      ))}
    </div>
  );
}
