import { useQuery } from "@tanstack/react-query";
import { Download, Gauge, GitFork, Pin, Play } from "lucide-react";
import { useState } from "react";
import { usePlaybackSource } from "@/features/playback/usePlaybackSource";
import { checkpointsQuery, evaluationsQuery, useTogglePin } from "@/shared/api/checkpoints";
import { useCanControl } from "@/shared/api/system";
import type { Checkpoint, Evaluation, Run } from "@/shared/api/types";
import { weightsUrl } from "@/shared/api/urls";
import { formatBytes, formatCount, formatPercent, formatTime, formatValue } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { IconButton, iconButtonClass } from "@/shared/ui/Button";
import { Empty, Pending } from "@/shared/ui/Notice";
import { Table } from "@/shared/ui/Table";
import { EvaluateDialog } from "./EvaluateDialog";
import { Evaluations } from "./Evaluations";
import { comparesWithHuman } from "./humanScore";
import { ForkDialog } from "./ForkDialog";
import { RepeatsBadge } from "./RepeatsBadge";

const DIALOGS = { evaluate: EvaluateDialog, fork: ForkDialog };

interface RowProps {
  run: Run;
  checkpoint: Checkpoint;
  /** The evaluation that gave it its score. */
  scoring?: Evaluation;
  onPlay: () => void;
  onOpen: (dialog: keyof typeof DIALOGS) => void;
}

function Row({ run, checkpoint, scoring, onPlay, onOpen }: RowProps) {
  const canControl = useCanControl();
  const pin = useTogglePin();
  return (
    <tr>
      <td>
        <div className="row figures">
          {formatCount(checkpoint.step)}
          {checkpoint.best && <Badge tone="good">best</Badge>}
          {checkpoint.rewound && (
            <Badge hint="Kept by its pin when the run went back to an earlier step">before a rewind</Badge>
          )}
        </div>
      </td>
      <td data-numeric>
        {scoring && <RepeatsBadge brief distinct={scoring.distinct_episodes} episodes={scoring.episodes} />}{" "}
        {formatValue(checkpoint.score)}
      </td>
      {comparesWithHuman(run) && (
        <td data-numeric data-optional>
          {formatPercent(checkpoint.normalized_score)}
        </td>
      )}
      <td data-numeric data-optional>
        {formatBytes(checkpoint.size_bytes)}
      </td>
      <td className="muted" data-optional>
        {checkpoint.full ? "weights, optimiser and replay" : "weights"}
      </td>
      <td className="muted figures" data-optional>
        {formatTime(checkpoint.created_at)}
      </td>
      <td data-numeric>
        <IconButton icon={Play} label="Play" onClick={onPlay} />
        {canControl && (
          <>
            <IconButton
              icon={Pin}
              label="Pin, to keep it for good"
              aria-pressed={checkpoint.pinned}
              onClick={() => pin.mutate(checkpoint)}
            />
            <IconButton icon={Gauge} label="Evaluate" onClick={() => onOpen("evaluate")} />
            <IconButton icon={GitFork} label="Fork from here" onClick={() => onOpen("fork")} />
            <a className={iconButtonClass} href={weightsUrl(checkpoint.id)} download title="Download weights">
              <Download />
            </a>
          </>
        )}
      </td>
    </tr>
  );
}

export function CheckpointsTab({ run }: { run: Run }) {
  const { data: checkpoints, error } = useQuery(checkpointsQuery(run.id));
  const { data: evaluations } = useQuery(evaluationsQuery(run.id));
  const { watch } = usePlaybackSource(run);
  const [open, setOpen] = useState<{ Dialog: typeof ForkDialog; checkpoint: Checkpoint }>();
  if (!checkpoints) return <Pending error={error} />;
  if (checkpoints.length === 0) return <Empty>No checkpoint has been saved yet.</Empty>;

  function play(checkpoint: Checkpoint) {
    watch(checkpoint.id);
    scrollTo({ top: 0 });
  }

  return (
    <div className="stack">
      <Evaluations run={run} />
      <header className="row spread">
        <h2>Saved checkpoints</h2>{" "}
        <span className="muted small">The whole run takes {formatBytes(run.size_bytes)}.</span>
      </header>
      <Table
        label="Checkpoints"
        head={
          <>
            <th>Step</th>
            <th data-numeric>Score</th>
            {comparesWithHuman(run) && (
              <th data-numeric data-optional>
                Of human
              </th>
            )}
            <th data-numeric data-optional>
              Size
            </th>
            <th data-optional>Holds</th>
            <th data-optional>Saved</th>
            <th>
              <span className="visually-hidden">Actions</span>
            </th>
          </>
        }
      >
        {checkpoints.toReversed().map((checkpoint) => (
          <Row
            key={checkpoint.id}
            run={run}
            checkpoint={checkpoint}
            scoring={evaluations?.findLast(
              (each) => each.purpose === "periodic" && each.checkpoint_id === checkpoint.id,
            )}
            onPlay={() => play(checkpoint)}
            onOpen={(dialog) => setOpen({ Dialog: DIALOGS[dialog], checkpoint })}
          />
        ))}
      </Table>
      {open && <open.Dialog run={run} checkpoint={open.checkpoint} onClose={() => setOpen(undefined)} />}
    </div>
  );
}
