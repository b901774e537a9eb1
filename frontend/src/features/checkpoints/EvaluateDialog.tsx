import { asTyped } from "@/features/settings/edits";
import { useEvaluate } from "@/shared/api/checkpoints";
import { formatCount } from "@/shared/lib/format";
import { FormDialog } from "@/shared/ui/Dialog";
import { FormField } from "@/shared/ui/FormField";
import type { CheckpointDialogProps } from "./ForkDialog";

export function EvaluateDialog({ run, checkpoint, onClose }: CheckpointDialogProps) {
  return (
    <FormDialog
      title={`Evaluate step ${formatCount(checkpoint.step)}`}
      action="Evaluate"
      mutation={useEvaluate(checkpoint)}
      read={(field) => ({
        episodes: asTyped(field("episodes")),
        seed: asTyped(field("seed")),
        epsilon: asTyped(field("epsilon")),
      })}
      onClose={onClose}
    >
      <p className="muted">It plays on environments of its own, so training is not disturbed.</p>
      <FormField label="Episodes">
        <input name="episodes" inputMode="numeric" required defaultValue={10} />
      </FormField>
      <FormField label="Seed">
        <input name="seed" inputMode="numeric" required defaultValue={0} />
      </FormField>
      <FormField label="ε, the probability of a random action">
        <input name="epsilon" inputMode="decimal" required defaultValue={run.config.evaluation.epsilon} />
      </FormField>
    </FormDialog>
  );
}
