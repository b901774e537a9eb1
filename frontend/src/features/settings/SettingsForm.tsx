import { useQuery } from "@tanstack/react-query";
import type { KeyboardEvent } from "react";
import { configSchemaQuery, partsQuery } from "@/shared/api/catalogue";
import type { Problem } from "@/shared/api/errors";
import type { RunConfig } from "@/shared/api/types";
import { Pending } from "@/shared/ui/Notice";
import { Sentence } from "@/shared/ui/Sentence";
import { keepEdits, showValue, valueIn, withEdit, type Edits } from "./edits";
import { editsForKind, ENV_SETTINGS, groupsOf, isKindPath, kindOf, sectionOf, type Field } from "./fields";
import { Setting } from "./Setting";
import styles from "./Settings.module.css";
import { WrappersSetting } from "./WrappersSetting";

interface SettingsFormProps {
  /** The values of the settings that have not been edited. Without it, only those that may mend a refusal are shown. */
  config?: RunConfig;
  /** What differences are marked against, and what to call it. */
  baseline?: RunConfig;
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
  const problemAt = (path: string) => problems.find(({ field }) => `${field}.`.startsWith(`${path}.`));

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
    const setting = {
      field,
      value,
      difference: differs ? `${baselineName}: ${showValue(original) || "not set"}` : undefined,
      edited: path in edits,
      onChange: (next: unknown) => change(path, next),
    };
    if (path === "wrappers") return <WrappersSetting key={path} {...setting} problems={problems} />;
    return <Setting key={path} {...setting} problem={problemAt(path)?.cause} />;
  }

  const isShown = ({ path }: Field) =>
    config || ENV_SETTINGS.includes(path) || path in edits || problemAt(path);
  const groups = groupsOf(schema, valueOf, parts)
    .map((group) => ({ ...group, fields: group.fields.filter(isShown) }))
    .filter(({ fields }) => fields.length > 0);

  return (
    <div onKeyDown={keepEnterFromSubmitting}>
      {groups.map(({ name, help, fields }) => (
        <section key={name} className={styles.group} aria-label={name}>
          <header>
            <h3>{name}</h3>
            <p className="muted small">
              <Sentence text={help} />
            </p>
          </header>
          <div className={styles.fields}>{fields.map(renderField)}</div>
        </section>
      ))}
    </div>
  );
}
