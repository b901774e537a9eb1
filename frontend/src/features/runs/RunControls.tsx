import { ArrowRight, ChevronsRight, GitFork, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { ForkDialog } from "@/features/checkpoints/ForkDialog";
import { ExportButton } from "@/features/import-export/ExportButton";
import { useCheckpointOnScreen } from "@/features/playback/subjects";
import { usePlaybackSource } from "@/features/playback/usePlaybackSource";
import { TuneButton } from "@/features/tuning/TuneButton";
import { useRunCommand } from "@/shared/api/runs";
import { accepts } from "@/shared/api/runStatus";
import { useCanControl } from "@/shared/api/system";
import type { Checkpoint, Run } from "@/shared/api/types";
import { hasAgent } from "@/shared/api/watched";
import { Button, buttonClass, IconButton } from "@/shared/ui/Button";
import { CommandButtons } from "@/shared/ui/CommandButtons";
import { DeleteDialog, DescribeDialog, ExtendDialog } from "./RunDialogs";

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

function Changes({ run }: { run: Run }) {
  const [, navigate] = useLocation();
  const onScreen = useCheckpointOnScreen(run, usePlaybackSource(run).source);
  const [forkFrom, setForkFrom] = useState<Checkpoint>();
  const [dialog, setDialog] = useState<"extend" | "describe" | "delete">();
  const close = () => setDialog(undefined);
  return (
    <>
      {run.status === "completed" && !run.watched && !run.trial && (
        <Button icon={ChevronsRight} onClick={() => setDialog("extend")}>
          Extend
        </Button>
      )}
      {hasAgent(run) && (
        <Button icon={GitFork} disabled={!onScreen} onClick={() => setForkFrom(onScreen)}>
          Fork
        </Button>
      )}
      <TuneButton run={run} />
      <span>
        <ExportButton run={run} onScreen={onScreen} />
        <IconButton icon={Pencil} label="Edit name, tags and notes" onClick={() => setDialog("describe")} />
        <IconButton icon={Trash2} label="Delete" onClick={() => setDialog("delete")} />
      </span>
      {forkFrom && <ForkDialog run={run} checkpoint={forkFrom} onClose={() => setForkFrom(undefined)} />}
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
