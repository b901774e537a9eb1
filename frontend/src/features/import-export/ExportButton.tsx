import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState, type ReactNode } from "react";
import { CheckpointSelect } from "@/features/checkpoints/CheckpointSelect";
import { checkpointsQuery } from "@/shared/api/checkpoints";
import { problemsOf } from "@/shared/api/errors";
import { useDownload } from "@/shared/api/exchange";
import type { Checkpoint, Run } from "@/shared/api/types";
import { appUrl } from "@/shared/api/urls";
import { formatBytes, formatCount } from "@/shared/lib/format";
import { Button, buttonClass, IconButton } from "@/shared/ui/Button";
import { Dialog } from "@/shared/ui/Dialog";
import { Problems } from "@/shared/ui/Notice";
import styles from "./ImportExport.module.css";
import { VideoButtons } from "./VideoButtons";

function ExportOption({ title, about, children }: { title: string; about: string; children: ReactNode }) {
  return (
    <li className={styles.offer}>
      <div className={styles.words}>
        <b>{title}</b>
        <p className="muted small">{about}</p>
      </div>
      {children}
    </li>
  );
}

function FileLink({ path, children }: { path: string; children: ReactNode }) {
  return (
    <a className={buttonClass()} href={appUrl(path).href} download>
      <Download />
      {children}
    </a>
  );
}

function OnnxButton({ checkpoint }: { checkpoint: Checkpoint }) {
  const { mutate, isPending, error } = useDownload();
  const url = appUrl(`api/checkpoints/${checkpoint.id}/export/onnx`);
  return (
    <>
      <Button icon={Download} disabled={isPending} onClick={() => mutate(url)}>
        {isPending ? "Converting…" : "ONNX"}
      </Button>
      <Problems problems={problemsOf(error)} />
    </>
  );
}

interface ExportProps {
  run: Run;
  /** The checkpoint for the agent and the video, until another is chosen. */
  onScreen?: Checkpoint;
}

function ExportOptions({ run, onScreen }: ExportProps) {
  const { data: checkpoints } = useQuery(checkpointsQuery(run.id));
  const [chosen, setChosen] = useState(onScreen);
  const checkpoint = checkpoints?.find(({ id }) => id === chosen?.id) ?? onScreen;
  const path = `api/runs/${run.id}/export`;
  return (
    <ul>
      <ExportOption
        title="The whole run"
        about={`Imports into another server${run.watched ? "" : ", and resumes there"}. About ${formatBytes(run.size_bytes)}.`}
      >
        <FileLink path={path}>Archive</FileLink>
      </ExportOption>
      <ExportOption title="Tables" about="CSV, for pandas or a spreadsheet.">
        <div className="row">
          <FileLink path={`${path}/metrics.csv`}>Metrics</FileLink>
          <FileLink path={`${path}/episodes.csv`}>Episodes</FileLink>
        </div>
      </ExportOption>
      <ExportOption title="TensorBoard" about="Put the file in a folder, and give that to --logdir.">
        <FileLink path={`${path}/tensorboard`}>Events</FileLink>
      </ExportOption>
      {checkpoint && (
        <>
          <li className={styles.choice}>
            <CheckpointSelect label="Checkpoint" value={checkpoint} onChange={setChosen} />
          </li>
          <ExportOption
            title={`The agent at step ${formatCount(checkpoint.step)}`}
            about="Loads as a torch module, with no server."
          >
            <FileLink path={`api/checkpoints/${checkpoint.id}/export`}>safetensors</FileLink>
          </ExportOption>
          <ExportOption
            title="That agent as ONNX"
            about="Runs with neither qscope nor torch, input scaling included."
          >
            <OnnxButton key={checkpoint.id} checkpoint={checkpoint} />
          </ExportOption>
          <ExportOption title="A video of that agent" about="With its Q-values beside it.">
            <VideoButtons path={`api/checkpoints/${checkpoint.id}/export/game`} />
          </ExportOption>
        </>
      )}
    </ul>
  );
}

export function ExportButton(props: ExportProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={Download} label="Export" onClick={() => setOpen(true)} />
      {open && (
        <Dialog title="Export" onClose={() => setOpen(false)}>
          <ExportOptions {...props} />
        </Dialog>
      )}
    </>
  );
}
