import { useQuery } from "@tanstack/react-query";
import { checkpointsQuery, newestOf } from "@/shared/api/checkpoints";
import type { Checkpoint } from "@/shared/api/types";
import { formatCount, formatValue } from "@/shared/lib/format";
import { FormField } from "@/shared/ui/FormField";

const describe = ({ step, score, best, full, rewound }: Checkpoint, isNewest: boolean) =>
  [
    `Step ${formatCount(step)}`,
    score !== null && `score ${formatValue(score)}`,
    best && "best",
    isNewest && "newest",
    rewound && "before a rewind",
    full && "with replay",
  ]
    .filter(Boolean)
    .join(" · ");

interface CheckpointSelectProps {
  label: string;
  value: Checkpoint;
  onChange: (checkpoint: Checkpoint) => void;
}

/** Chooses among the checkpoints of `value`'s run, newest first. */
export function CheckpointSelect({ label, value, onChange }: CheckpointSelectProps) {
  const { data: checkpoints = [value] } = useQuery(checkpointsQuery(value.run_id));
  const find = (wanted: number) => checkpoints.find(({ id }) => id === wanted);
  return (
    <FormField label={label}>
      <select value={value.id} onChange={(event) => onChange(find(Number(event.target.value)) ?? value)}>
        {!find(value.id) && <option value={value.id}>Step {formatCount(value.step)} · removed</option>}
        {checkpoints.toReversed().map((checkpoint) => (
          <option key={checkpoint.id} value={checkpoint.id}>
            {describe(checkpoint, checkpoint === newestOf(checkpoints))}
          </option>
        ))}
      </select>
    </FormField>
  );
}
