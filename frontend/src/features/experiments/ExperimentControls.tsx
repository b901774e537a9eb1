import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { asTyped } from "@/features/settings/edits";
import { useAddSeeds, useDeleteExperiment, useExperimentCommand } from "@/shared/api/experiments";
import { STATUSES } from "@/shared/api/runStatus";
import { useCanControl } from "@/shared/api/system";
import type { ExperimentHeading, Summary } from "@/shared/api/types";
import { plural } from "@/shared/lib/format";
import { Button, IconButton } from "@/shared/ui/Button";
import { CommandButtons } from "@/shared/ui/CommandButtons";
import { FormDialog } from "@/shared/ui/Dialog";
import { FormField } from "@/shared/ui/FormField";
import { countOf } from "./counts";

const COMMANDS = ["pause", "resume", "stop"] as const;

interface ExperimentDialogProps {
  experiment: ExperimentHeading;
  onClose: () => void;
}

function SeedsDialog({ experiment, onClose }: ExperimentDialogProps) {
  const isPaused = countOf(experiment, "paused") > 0 && countOf(experiment, "running", "queued") === 0;
  return (
    <FormDialog
      title="Add seeds"
      action="Add"
      mutation={useAddSeeds(experiment.id)}
      read={(field) => asTyped(field("seeds"))}
      onClose={onClose}
    >
      <p className="muted">
        Each is run on {plural(experiment.variants.length, "variant")}. Decide how many now: adding seeds
        until a difference appears will find differences that are not there.
        {isPaused && " They wait until you resume the experiment."}
      </p>
      <FormField label="How many">
        <input name="seeds" inputMode="numeric" required defaultValue={5} />
      </FormField>
    </FormDialog>
  );
}

function DeleteDialog({ experiment, onClose }: ExperimentDialogProps) {
  const [, navigate] = useLocation();
  return (
    <FormDialog
      title="Delete this experiment?"
      action="Delete"
      danger
      mutation={useDeleteExperiment(experiment.id)}
      read={() => undefined}
      onClose={onClose}
      onDone={() => navigate(experiment.lesson ? `/lessons/${experiment.lesson}` : "/experiments")}
    >
      <p>
        <b>{experiment.name}</b>
      </p>
      <p className="muted">
        Its {plural(countOf(experiment, ...STATUSES), "run")} will be deleted for good. Forks are not harmed.
      </p>
    </FormDialog>
  );
}

export function ExperimentControls({
  experiment,
  summary,
}: {
  experiment: ExperimentHeading;
  summary: Summary;
}) {
  const { mutate, isPending } = useExperimentCommand(experiment.id);
  const [dialog, setDialog] = useState<"seeds" | "delete">();
  const close = () => setDialog(undefined);
  if (!useCanControl()) return null;

  const variants = Object.values(summary.variants);
  const failed = variants.flatMap((variant) => variant.failed).length;
  const { search } = experiment;
  // Most of a search's stopped runs were pruned, and cannot go on.
  const stopped = search
    ? variants.flatMap((variant) => variant.stopped).length +
      Number(search.status !== "searching" && !search.winner)
    : countOf(experiment, "stopped");
  const affected = {
    pause: countOf(experiment, "running", "queued"),
    resume: countOf(experiment, "paused") + stopped + failed,
    stop: countOf(experiment, "running", "queued", "paused"),
  };
  return (
    <div className="row">
      <CommandButtons
        commands={COMMANDS.filter((command) => affected[command] > 0)}
        disabled={isPending}
        onCommand={(command) => mutate(command)}
      />
      {experiment.variants.length > 0 && (
        <Button icon={Plus} onClick={() => setDialog("seeds")}>
          Add seeds
        </Button>
      )}
      <IconButton icon={Trash2} label="Delete" onClick={() => setDialog("delete")} />
      {dialog === "seeds" && <SeedsDialog experiment={experiment} onClose={close} />}
      {dialog === "delete" && <DeleteDialog experiment={experiment} onClose={close} />}
    </div>
  );
}
