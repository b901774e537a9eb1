import { ArrowRight, ChevronsRight, GitFork, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { useCheckpointOrNewest } from "@/api/checkpoints";
import { useRunCommand } from "@/api/runs";
import { useCanControl } from "@/api/system";
import type { Checkpoint, Run } from "@/api/types";
import { ForkDialog } from "@/checkpoints/ForkDialog";
import { ExportButton } from "@/exchange/ExportButton";
import { Button, buttonClass, IconButton } from "@/ui/Button";
import { CommandButtons } from "./CommandButtons";
import { DeleteDialog, DescribeDialog, ExtendDialog } from "./RunDialogs";
import { accepts } from "./status";
import { useSource } from "./useSource";

const COMMANDS = ["run-next", "pause", "resume", "stop"] as const;

function Commands({ run }: { run: Run }) {
  const { mutate, isPending } = useRunCommand();
  return (
    <CommandButtons
      commands={COMMANDS.filter((command) => accepts(run, command))}
      disabled={isPending}
      onCommand={(command) => mutate({ id: run.id, command })}
    />
  );
}

/** Forks from the checkpoint that the user picked, or else from the newest. */
function Fork({ run }: { run: Run }) {
  const { source } = useSource(run);
  const [from, setFrom] = useState<Checkpoint>();
  // The newest checkpoints of a diverged run are already on their way to infinity.
  const wanted = source.checkpoint ?? (run.diverged ? run.best_checkpoint_id : null);
  const checkpoint = useCheckpointOrNewest(run.id, wanted);
  return (
    <>
      <Button icon={GitFork} disabled={!checkpoint} onClick={() => setFrom(checkpoint)}>
        Fork
      </Button>
      {from && <ForkDialog run={run} checkpoint={from} onClose={() => setFrom(undefined)} />}
    </>
  );
}

function Changes({ run }: { run: Run }) {
  const [, navigate] = useLocation();
  const { source } = useSource(run);
  const [dialog, setDialog] = useState<"extend" | "describe" | "delete">();
  const close = () => setDialog(undefined);
  return (
    <>
      {run.status === "completed" && (
        <Button icon={ChevronsRight} onClick={() => setDialog("extend")}>
          Extend
        </Button>
      )}
      <Fork run={run} />
      <span>
        <ExportButton run={run} checkpoint={source.checkpoint} />
        <IconButton icon={Pencil} label="Edit name, tags and notes" onClick={() => setDialog("describe")} />
        <IconButton icon={Trash2} label="Delete" onClick={() => setDialog("delete")} />
      </span>
      {dialog === "extend" && <ExtendDialog run={run} onClose={close} />}
      {dialog === "describe" && <DescribeDialog run={run} onClose={close} />}
      {dialog === "delete" && <DeleteDialog runs={[run]} onClose={close} onDone={() => navigate("/")} />}
    </>
  );
}

export function RunControls({ run, brief }: { run: Run; brief?: boolean }) {
  const canControl = useCanControl();
  if (!canControl && !brief) return null;
  return (
    <div className="row">
      {canControl && <Commands run={run} />}
      {brief ? (
        <Link href={`/runs/${run.id}`} className={buttonClass()}>
          Open <ArrowRight />
        </Link>
      ) : (
        <Changes run={run} />
      )}
    </div>
  );
}
