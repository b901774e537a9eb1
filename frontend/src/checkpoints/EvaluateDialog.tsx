import { useEvaluate } from "@/api/checkpoints";
import { formatCount } from "@/lib/format";
import { FormDialog } from "@/ui/Dialog";
import { Labelled } from "@/ui/Labelled";
import type { CheckpointDialogProps } from "./ForkDialog";

export function EvaluateDialog({ run, checkpoint, onClose }: CheckpointDialogProps) {
  return (
    <FormDialog
      title={`Evaluate step ${formatCount(checkpoint.step)}`}
      action="Evaluate"
      mutation={useEvaluate(checkpoint)}
      read={(field) => ({
        episodes: Number(field("episodes")),
        seed: Number(field("seed")),
        epsilon: Number(field("epsilon")),
      })}
      onClose={onClose}
    >
      <p className="muted">It plays on environments of its own, so training is not disturbed.</p>
      <Labelled label="Episodes">
        <input name="episodes" type="number" required min={1} defaultValue={10} />
      </Labelled>
      <Labelled label="Seed">
        <input name="seed" type="number" required min={0} defaultValue={0} />
      </Labelled>
      <Labelled label="ε, the chance of a random move">
        <input
          name="epsilon"
          type="number"
          required
          min={0}
          max={1}
          step="any"
          defaultValue={run.config.evaluation.epsilon}
        />
      </Labelled>
    </FormDialog>
  );
}
