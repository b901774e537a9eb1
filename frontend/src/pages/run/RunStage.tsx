import { Eye, Flame, Gamepad2, Shuffle } from "lucide-react";
import { useState, type Ref } from "react";
import { CheckpointStrip } from "@/features/checkpoints/CheckpointStrip";
import { EpisodeVideo } from "@/features/import-export/VideoButtons";
import { SeekBar } from "@/features/inspection/episodes/SeekBar";
import { Saliency } from "@/features/inspection/overlays/Saliency";
import { Sees } from "@/features/inspection/overlays/Sees";
import { OVERESTIMATION, SCORE, TD_ERROR } from "@/features/metrics/layouts";
import { RunChart } from "@/features/metrics/RunChart";
import { Controls } from "@/features/playback/keyboard/Controls";
import { StageLayout } from "@/features/playback/Stage";
import { usePlayingSubject, type TabProps } from "@/features/playback/tabs";
import { useReplayEpisode } from "@/features/playback/useReplayEpisode";
import { useSource } from "@/features/playback/useSource";
import { useCanControl } from "@/shared/api/system";
import { useUrlState } from "@/shared/lib/useUrlState";
import { IconButton, Toggle } from "@/shared/ui/Button";
import { Choice } from "@/shared/ui/Choice";

const LENSES = [
  { name: "saliency", label: "Saliency", icon: Flame, hint: "What drives the agent's choice" },
  { name: "sees", label: "Sees", icon: Eye, hint: "What the agent is given to look at" },
] as const;

function Views({ run }: Pick<TabProps, "run">) {
  const { source, watch } = useSource(run);
  const replay = useReplayEpisode(run.id);
  const views = [
    { value: "play", label: "Play", hint: "The agent's best play, at the game's own speed" },
    {
      value: "train",
      label: "Train",
      hint: "What the trainer is really experiencing, while it runs",
      disabled: run.status !== "running",
    },
    {
      value: "episode",
      label: "Episode",
      hint: "The newest training episode. Click a dot of the score chart for another",
      disabled: run.recent_return === null,
    },
  ] as const;

  function choose(view: typeof source.view) {
    if (view === "episode") replay.find({ step: run.step });
    else watch(view === "train" ? view : undefined);
  }
  return <Choice label="View" options={views} value={source.view} onChange={choose} />;
}

type RunStageProps = TabProps & { ref: Ref<HTMLDivElement>; seen: boolean };

export function RunStage({ ref, run, playback, seen }: RunStageProps) {
  const { source, watch, travel, startFrom } = useSource(run);
  const [lenses, setLenses] = useUrlState({ saliency: "", sees: "" });
  const { checkpoint } = usePlayingSubject({ run, playback });
  const canControl = useCanControl();
  const { seed } = source;

  // A person has the controls of one game, and gives them up by going to another.
  const game = `${source.view} ${source.checkpoint}`;
  const [steered, setSteered] = useState<string>();
  if (steered !== undefined && steered !== game) setSteered(undefined);
  const steering = steered === game;

  function takeOver() {
    if (!canControl && seed === undefined) startFrom(0);
    setSteered(game);
  }

  return (
    <StageLayout
      ref={ref}
      run={run}
      playback={playback}
      heading={<Views run={run} />}
      overlay={lenses.saliency && !steering && <Saliency run={run} playback={playback} seen={seen} />}
      trays={
        <>
          {lenses.sees && !steering && <Sees run={run} playback={playback} seen={seen} />}
          {source.episode !== undefined && (
            <SeekBar key={source.episode} run={run} index={source.episode} playback={playback} />
          )}
          {steering && <Controls run={run} playback={playback} onLeave={() => setSteered(undefined)} />}
        </>
      }
      tools={
        <>
          {LENSES.map(({ name, label, icon, hint }) => (
            <Toggle
              key={name}
              icon={icon}
              title={hint}
              on={Boolean(lenses[name]) && !steering}
              disabled={steering}
              onClick={() => setLenses({ [name]: lenses[name] ? "" : "on" })}
            >
              {label}
            </Toggle>
          ))}
          {source.episode !== undefined && (
            <EpisodeVideo runId={run.id} index={source.episode} checkpoint={source.checkpoint} />
          )}
          {source.view === "play" && (
            <Toggle
              icon={Gamepad2}
              title="Play by keyboard, while the agent rates your moves"
              on={steering}
              onClick={steering ? () => setSteered(undefined) : takeOver}
            >
              Take over
            </Toggle>
          )}
        </>
      }
      charts={[SCORE, TD_ERROR, OVERESTIMATION].map((layout) => (
        <RunChart key={layout.family} run={run} layout={layout} />
      ))}
      footer={
        <CheckpointStrip run={run} picked={checkpoint} onPick={travel} onLive={() => watch()}>
          {seed !== undefined && (
            <IconButton icon={Shuffle} label="Another start state" onClick={() => startFrom(seed + 1)} />
          )}
        </CheckpointStrip>
      }
    />
  );
}
