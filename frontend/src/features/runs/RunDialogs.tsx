import { Schedules } from "@/features/checkpoints/Schedules";
import { asTyped } from "@/features/settings/edits";
import { useDeleteRuns, useDescribeRun, useExtendRun } from "@/shared/api/runs";
import type { Run } from "@/shared/api/types";
import { formatCount, plural } from "@/shared/lib/format";
import { FormDialog } from "@/shared/ui/Dialog";
import { FormField } from "@/shared/ui/FormField";

interface RunDialogProps {
  run: Run;
  onClose: () => void;
}

export function ExtendDialog({ run, onClose }: RunDialogProps) {
  const total = run.config.total_steps;
  return (
    <FormDialog
      title="Extend this run"
      action="Extend"
      mutation={useExtendRun(run.id)}
      read={(field) => asTyped(field("total"))}
      onClose={onClose}
    >
      <p className="muted">
        Training goes on from step {formatCount(run.step)} with <Schedules run={run} step={run.step} />.
        Schedules keep their present length. To go on at another rate, fork the run.
      </p>
      <FormField label="Total steps">
        <input name="total" inputMode="numeric" required defaultValue={total * 2} />
      </FormField>
    </FormDialog>
  );
}

const splitTags = (text: string) => [...new Set(text.split(",").map((tag) => tag.trim()))].filter(Boolean);

export function DescribeDialog({ run, onClose }: RunDialogProps) {
  return (
    <FormDialog
      title="Describe this run"
      action="Save"
      mutation={useDescribeRun(run.id)}
      read={(field) => ({ name: field("name"), tags: splitTags(field("tags")), notes: field("notes") })}
      onClose={onClose}
    >
      <FormField label="Name">
        <input name="name" required defaultValue={run.name} />
      </FormField>
      <FormField label="Tags, with commas between">
        <input name="tags" defaultValue={run.tags.join(", ")} />
      </FormField>
      <FormField label="Notes">
        <textarea name="notes" rows={5} defaultValue={run.notes} />
      </FormField>
    </FormDialog>
  );
}

export function DeleteDialog({ runs, ...exits }: { runs: Run[]; onClose: () => void; onDone: () => void }) {
  return (
    <FormDialog
      title={`Delete ${plural(runs.length, "run")}?`}
      action="Delete"
      danger
      mutation={useDeleteRuns()}
      read={() => runs.map(({ id }) => id)}
      {...exits}
    >
      <ul>
        {runs.map(({ id, name }) => (
          <li key={id}>
            <b>{name}</b>
          </li>
        ))}
      </ul>
      <p className="muted">Curves, episodes and checkpoints are deleted for good. Forks are not harmed.</p>
    </FormDialog>
  );
}
