import { useEffect, useRef, type ComponentType } from "react";
import { CheckpointsTab } from "@/features/checkpoints/CheckpointsTab";
import { DiagnosisTab } from "@/features/inspection/diagnosis/DiagnosisTab";
import { EpisodesTab } from "@/features/inspection/episodes/EpisodesTab";
import { Inapplicable } from "@/features/inspection/Inapplicable";
import { NetworkTab } from "@/features/inspection/network/NetworkTab";
import { ReplayTab } from "@/features/inspection/replay/ReplayTab";
import { UpdateTab } from "@/features/inspection/update/UpdateTab";
import { ValueMapTab } from "@/features/inspection/value-map/ValueMapTab";
import { ChartsTab } from "@/features/metrics/ChartsTab";
import type { RunViewProps } from "@/features/playback/subjects";
import { usePlayback, type PlaybackSource } from "@/features/playback/usePlayback";
import { usePlaybackSource } from "@/features/playback/usePlaybackSource";
import { RunHeader } from "@/features/runs/RunHeader";
import { RunNotice } from "@/features/runs/RunNotice";
import { isActive } from "@/shared/api/runStatus";
import { useCanControl } from "@/shared/api/system";
import type { Run } from "@/shared/api/types";
import { hasAgent, noCheckpoints } from "@/shared/api/watched";
import { useUrlState } from "@/shared/lib/useUrlState";
import { useVisible } from "@/shared/lib/visibility";
import { LiveRun } from "@/shared/stream/LiveRun";
import { Notice } from "@/shared/ui/Notice";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { ConfigTab } from "./ConfigTab";
import { LogTab } from "./LogTab";
import { describeProtocol } from "./protocol";
import styles from "./RunPage.module.css";
import { RunStage } from "./RunStage";
import { WatchedNotice } from "./WatchedNotice";

/** A tab is mounted only while it is open, so a closed one costs nothing. */
const TABS = [
  { value: "charts", label: "Charts", View: ChartsTab },
  { value: "update", label: "Update", View: UpdateTab },
  { value: "replay", label: "Replay", View: ReplayTab },
  { value: "network", label: "Network", View: NetworkTab },
  { value: "value-map", label: "Value map", View: ValueMapTab },
  { value: "episodes", label: "Episodes", View: EpisodesTab },
  { value: "checkpoints", label: "Checkpoints", View: CheckpointsTab },
  { value: "diagnosis", label: "Diagnosis", View: DiagnosisTab },
  { value: "config", label: "Config", View: ConfigTab },
  { value: "log", label: "Log", View: LogTab },
] as const satisfies { value: string; label: string; View: ComponentType<RunViewProps> }[];

/** Why a tab has nothing to show of a watched loop. */
function lackOf(run: Run, tab: (typeof TABS)[number]["value"]): string | undefined {
  if (run.watched && (tab === "update" || tab === "replay")) {
    const fork = hasAgent(run) ? " Fork it to train on in qscope, and see them there." : "";
    return `This view needs the replay buffer and the optimiser, which stay in the loop's own script.${fork}`;
  }
  if (!hasAgent(run) && (tab === "network" || tab === "value-map" || tab === "checkpoints"))
    return `There is nothing to show: ${noCheckpoints(run)}`;
}

function Tabs(props: RunViewProps) {
  const [{ tab }, update] = useUrlState({ tab: "charts" });
  const canControl = useCanControl();
  const tabs = TABS.filter((each) => canControl || each.value !== "log");
  const { value, View } = tabs.find((each) => each.value === tab) ?? TABS[0];
  const lack = lackOf(props.run, value);
  const bar = useRef<HTMLDivElement>(null);

  // The tabs begin below the fold, where one that has just been opened would go unseen.
  useEffect(() => {
    const isLow = bar.current!.getBoundingClientRect().top > innerHeight / 2;
    if (value !== "charts" && isLow) bar.current!.scrollIntoView();
  }, [value]);

  return (
    <>
      <div ref={bar} className={styles.tabs}>
        <RadioGroup
          look="tabs"
          label="Details"
          options={tabs}
          value={value}
          onChange={(tab) => update({ tab })}
        />
      </div>
      <div className={styles.tab}>{lack ? <Inapplicable>{lack}</Inapplicable> : <View {...props} />}</div>
    </>
  );
}

function AtariProtocol({ run: { config, watched } }: { run: Run }) {
  if (!config.atari || watched) return null;
  return (
    <p className={`muted small ${styles.protocol}`}>
      <b>Atari protocol:</b> {describeProtocol(config.atari, config.max_episode_steps).join(" · ")}
    </p>
  );
}

function shownInstead(run: Run, { view }: PlaybackSource): string {
  if (view === "episode") return "The one nearest to the episode is shown instead.";
  const playsBest = !isActive(run) && run.best_checkpoint_id !== null;
  return playsBest ? "The best one is playing instead." : "The newest weights are playing instead.";
}

function Page({ run }: { run: Run }) {
  const [ref, visible] = useVisible();
  const { source, isCheckpointGone } = usePlaybackSource(run);
  const playback = usePlayback(run.id, source, visible);
  return (
    <div className={`stack ${styles.page}`}>
      <title>{`${run.name} · qscope`}</title>
      <RunHeader run={run} />
      <AtariProtocol run={run} />
      <RunNotice run={run} />
      <WatchedNotice run={run} />
      {isCheckpointGone && (
        <Notice tone="warning">
          The checkpoint that this link names has been removed. {shownInstead(run, source)}
        </Notice>
      )}
      <RunStage ref={ref} run={run} playback={playback} visible={visible} />
      <Tabs run={run} playback={playback} />
    </div>
  );
}

export function RunPage({ id }: { id: number }) {
  return <LiveRun id={id}>{(run) => <Page run={run} />}</LiveRun>;
}
