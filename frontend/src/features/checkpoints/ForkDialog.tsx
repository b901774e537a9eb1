import { useState } from "react";
import { toRequest, type Edits } from "@/features/settings/edits";
import { SettingsForm } from "@/features/settings/SettingsForm";
import { useFork } from "@/shared/api/checkpoints";
import { problemsOf } from "@/shared/api/errors";
import type { Checkpoint, Run } from "@/shared/api/types";
import { formatCount } from "@/shared/lib/format";
import { FormDialog } from "@/shared/ui/Dialog";
import { FormField } from "@/shared/ui/FormField";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { CheckpointSelect } from "./CheckpointSelect";
import { Schedules } from "./Schedules";

export interface CheckpointDialogProps {
  run: Run;
  checkpoint: Checkpoint;
  onClose: () => void;
}

const STARTS = [
  {
    value: "replay",
    label: "Weights and replay",
    hint: "The replay is taken if the new settings can still use it",
  },
  { value: "weights", label: "Weights only" },
] as const;

export function ForkDialog({ run, checkpoint: offered, onClose }: CheckpointDialogProps) {
  const [checkpoint, setCheckpoint] = useState(offered);
  const { step, full } = checkpoint;
  // A fork of the last checkpoint needs a larger total, or it would have nothing to train.
  const suggested = (from: number): Edits => (from < run.config.total_steps ? {} : { total_steps: from * 2 });
  const [edits, setEdits] = useState(suggested(step));
  const [start, setStart] = useState<"replay" | "weights">("replay");
  const fork = useFork(checkpoint);

  function choose(chosen: Checkpoint) {
    const { total_steps, ...others } = edits;
    if (total_steps === suggested(step).total_steps) setEdits({ ...others, ...suggested(chosen.step) });
    setCheckpoint(chosen);
  }

  return (
    <FormDialog
      title={`Fork from step ${formatCount(step)}`}
      action="Start the fork"
      wide
      mutation={fork}
      read={(field) => ({
        changes: toRequest({ ...edits, name: field("name") || undefined }),
        replay: full && start === "weights" ? false : undefined,
      })}
      onClose={onClose}
    >
      <CheckpointSelect label="Checkpoint" value={checkpoint} onChange={choose} />
      <p className="muted">
        A new run goes on from this checkpoint to its own total steps, with the settings that you change.
        {!full && " This checkpoint holds weights only, so the fork gathers a replay of its own."}
      </p>
      {run.watched ? (
        <p className="muted">
          The fork trains in qscope, and not in the script. It has the loop's network and the settings that
          were recognised in its config; the rest below are qscope's own.
        </p>
      ) : (
        <p className="muted">
          Its parent had come to <Schedules run={run} step={step} />. The fork goes on from those, unless you
          type an <code>optimizer.lr</code>
          {run.config.exploration.kind !== "noisy" && (
            <>
              {" "}
              or an <code>exploration.start</code>
            </>
          )}
          : then it starts at what you type. The weights fix the network, the head and whether layers are
          noisy.
        </p>
      )}
      <FormField label="Name">
        <input name="name" placeholder="Optional" />
      </FormField>
      {full && <RadioGroup label="Start from" options={STARTS} value={start} onChange={setStart} />}
      <SettingsForm
        config={run.config}
        baseline={run.config}
        baselineName={run.watched ? "assumed" : "parent"}
        edits={edits}
        problems={problemsOf(fork.error)}
        onChange={setEdits}
      />
    </FormDialog>
  );
}
