import { isEmpty } from "lodash-es";
import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { useId, useState } from "react";
import type { Problem } from "@/shared/api/errors";
import { Button, IconButton } from "@/shared/ui/Button";
import { Sentence } from "@/shared/ui/Sentence";
import { showValue } from "./edits";
import { SettingName, type SettingProps } from "./Setting";
import styles from "./Settings.module.css";
import { problemsByRow, swapped, wrapperRows, type Wrapper } from "./wrappers";

interface WrapperRowProps {
  index: number;
  count: number;
  wrapper: Wrapper;
  problem?: Problem;
  /** Just added, and not yet part of the request. */
  isNew: boolean;
  onChange: (wrapper: Wrapper) => void;
  onMove: (to: number) => void;
  onRemove: () => void;
}

function WrapperRow({ index, count, wrapper, problem, isNew, onChange, onMove, onRemove }: WrapperRowProps) {
  const problemId = useId();
  const title = `wrapper ${index + 1}`;
  const isNameAtFault = problem?.field.endsWith(".name") ?? false;
  const wiring = (key: keyof Wrapper) => ({
    name: `wrappers.${index}.${key}`,
    autoComplete: "off",
    spellCheck: false,
    "aria-invalid": problem !== undefined && isNameAtFault === (key === "name"),
    "aria-describedby": problem && problemId,
  });
  return (
    <li>
      <input
        {...wiring("name")}
        aria-label={`Name of ${title}`}
        placeholder="Name, such as ClipReward"
        autoFocus={isNew}
        value={wrapper.name}
        onChange={({ target }) => onChange({ ...wrapper, name: target.value })}
      />
      <input
        {...wiring("kwargs")}
        aria-label={`Arguments of ${title}`}
        placeholder="Arguments, such as {max_reward: 1}"
        value={isEmpty(wrapper.kwargs) ? "" : showValue(wrapper.kwargs)}
        onChange={({ target: { value } }) =>
          onChange({ name: wrapper.name, ...(value.trim() && { kwargs: value }) })
        }
      />
      <span>
        <IconButton
          icon={ArrowUp}
          label={`Move ${title} up`}
          disabled={isNew || index === 0}
          onClick={() => onMove(index - 1)}
        />
        <IconButton
          icon={ArrowDown}
          label={`Move ${title} down`}
          disabled={index >= count - 1}
          onClick={() => onMove(index + 1)}
        />
        <IconButton icon={X} label={`Remove ${title}`} onClick={onRemove} />
      </span>
      {problem && (
        <p id={problemId} data-problem>
          <Sentence text={problem.cause} />
        </p>
      )}
    </li>
  );
}

/** The wrappers as rows of a name and its arguments. The whole list is one edit. */
export function WrappersSetting({ problems, ...setting }: SettingProps & { problems: Problem[] }) {
  const { field, value, onChange } = setting;
  // A new row joins the request at its first letter, or the server would refuse it at once.
  const [adding, setAdding] = useState(false);
  const wrappers = wrapperRows(value);
  const rows = adding ? [...wrappers, { name: "" }] : wrappers;
  const { ofRows, ofList } = problemsByRow(problems, wrappers.length);

  function replace(index: number, ...by: Wrapper[]) {
    const isNew = index === wrappers.length;
    if (isNew) setAdding(false);
    if (!isNew || by.length > 0) onChange(wrappers.toSpliced(index, 1, ...by));
  }

  return (
    <div className={styles.setting} data-long role="group" aria-label={field.path}>
      <SettingName {...setting} />
      <ol className={styles.wrappers}>
        {rows.map((wrapper, index) => (
          <WrapperRow
            key={index}
            {...{ index, wrapper }}
            count={wrappers.length}
            problem={ofRows[index]}
            isNew={index === wrappers.length}
            onChange={(changed) => replace(index, changed)}
            onMove={(to) => onChange(swapped(wrappers, index, to))}
            onRemove={() => replace(index)}
          />
        ))}
      </ol>
      <div className="row">
        <Button icon={Plus} disabled={adding} onClick={() => setAdding(true)}>
          Add a wrapper
        </Button>
        <p data-problem={ofList !== undefined}>
          {ofList?.cause ??
            "Classes of gymnasium.wrappers, or of a module that --import has loaded. The first is innermost."}
        </p>
      </div>
    </div>
  );
}
