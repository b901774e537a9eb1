import { Eye, Flame, Gamepad2, Shuffle } from "lucide-react";
import { useState, type Ref } from "react";
import { CheckpointStrip } from "@/features/checkpoints/CheckpointStrip";
import { EpisodeVideo } from "@/features/import-export/VideoButtons";
import { SeekBar } from "@/features/inspection/episodes/SeekBar";
import { SaliencyOverlay } from "@/features/inspection/overlays/SaliencyOverlay";
import { SeesPanel } from "@/features/inspection/overlays/SeesPanel";
import { stageLayouts } from "@/features/metrics/layouts";
import { RunChart } from "@/features/metrics/RunChart";
import { KeyboardControls } from "@/features/playback/keyboard/KeyboardControls";
import { StageLayout } from "@/features/playback/Stage";
import { usePlayingSubject, type RunViewProps } from "@/features/playback/subjects";
import { usePlaybackSource } from "@/features/playback/usePlaybackSource";
import { useReplayEpisode } from "@/features/playback/useReplayEpisode";
import { useCanControl } from "@/shared/api/system";
import { hasAgent, hasReplays } from "@/shared/api/watched";
import { useUrlState } from "@/shared/lib/useUrlState";
import { IconButton, Toggle } from "@/shared/ui/Button";
import { RadioGroup } from "@/shared/ui/RadioGroup";

const OVERLAYS = [
  { name: "saliency", label: "Saliency", icon: Flame, hint: "What drives the agent's choice" },
  { name: "sees", label: "Sees", icon: Eye, hint: "What the agent is given to look at" },
] as const;

function Views({ run }: Pick<RunViewProps, "run">) {
  const { source, watch } = usePlaybackSource(run);
  const replay = useReplayEpisode(run.id);
  const views = [
    { value: "play", label: "Play", hint: "The agent's best play, in real time" },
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
  if (!hasAgent(run)) return <h2>Training</h2>;
  const options = views.filter(({ value }) => value !== "episode" || hasReplays(run));
  return <RadioGroup label="View" options={options} value={source.view} onChange={choose} />;
}

type RunStageProps = RunViewProps & { ref: Ref<HTMLDivElement>; visible: boolean };

export function RunStage({ ref, run, playback, visible }: RunStageProps) {
  const { source, watch, selectCheckpoint, startFrom } = usePlaybackSource(run);
  const [overlays, setOverlays] = useUrlState({ saliency: "", sees: "" });
  const { checkpoint } = usePlayingSubject({ run, playback });
  const canControl = useCanControl();
  const { seed } = source;

  // Keyboard control ends when the view or the checkpoint changes.
  const sourceKey = `${source.view} ${source.checkpoint}`;
  const [steered, setSteered] = useState<string>();
  if (steered !== undefined && steered !== sourceKey) setSteered(undefined);
  const steering = steered === sourceKey;
  const showsOverlays = hasAgent(run) && !steering;

  function takeOver() {
    if (!canControl && seed === undefined) startFrom(0);
    setSteered(sourceKey);
  }

  return (
    <StageLayout
      ref={ref}
      run={run}
      playback={playback}
      heading={<Views run={run} />}
      overlay={
        overlays.saliency &&
        showsOverlays && <SaliencyOverlay run={run} playback={playback} visible={visible} />
      }
      trays={
        <>
          {overlays.sees && showsOverlays && <SeesPanel run={run} playback={playback} visible={visible} />}
          {source.episode !== undefined && (
            <SeekBar key={source.episode} run={run} index={source.episode} playback={playback} />
          )}
          {steering && (
            <KeyboardControls run={run} playback={playback} onLeave={() => setSteered(undefined)} />
          )}
        </>
      }
      tools={
        hasAgent(run) && (
          <>
            {OVERLAYS.map(({ name, label, icon, hint }) => (
              <Toggle
                key={name}
                icon={icon}
                title={hint}
                on={Boolean(overlays[name]) && !steering}
                disabled={steering}
                onClick={() => setOverlays({ [name]: overlays[name] ? "" : "on" })}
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
                title="Play by keyboard, while the agent rates your actions"
                on={steering}
                onClick={steering ? () => setSteered(undefined) : takeOver}
              >
                Take over
              </Toggle>
            )}
          </>
        )
      }
      charts={stageLayouts(run).map((layout) => (
        <RunChart key={layout.family} run={run} layout={layout} />
      ))}
      footer={
        hasAgent(run) && (
          <CheckpointStrip run={run} picked={checkpoint} onPick={selectCheckpoint} onLive={() => watch()}>
            {seed !== undefined && (
              <IconButton icon={Shuffle} label="Another start state" onClick={() => startFrom(seed + 1)} />
            )}
          </CheckpointStrip>
        )
      }
    />
  );
}
