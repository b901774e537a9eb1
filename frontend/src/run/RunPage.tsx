import { useEffect, useRef, type ComponentType } from "react";
import type { Run } from "@/api/types";
import { CheckpointsTab } from "@/checkpoints/CheckpointsTab";
import { DiagnosisTab } from "@/diagnosis/DiagnosisTab";
import { EpisodesTab } from "@/episodes/EpisodesTab";
import { useUrlState } from "@/lib/useUrlState";
import { useSeen } from "@/lib/visibility";
import { NetworkTab } from "@/network/NetworkTab";
import { ReplayTab } from "@/replay/ReplayTab";
import { LiveRun } from "@/stream/LiveRun";
import { Choice } from "@/ui/Choice";
import { UpdateTab } from "@/update/UpdateTab";
import { ValueMapTab } from "@/value-map/ValueMapTab";
import { usePlayback } from "@/watch/usePlayback";
import { ChartsTab } from "./ChartsTab";
import { ConfigTab } from "./ConfigTab";
import { LogTab } from "./LogTab";
import { RunHeader } from "./RunHeader";
import { RunNotice } from "./RunNotice";
import styles from "./RunPage.module.css";
import { RunStage } from "./RunStage";
import type { TabProps } from "./tabs";
import { useSource } from "./useSource";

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
] as const satisfies { value: string; label: string; View: ComponentType<TabProps> }[];

function Tabs(props: TabProps) {
  const [{ tab }, update] = useUrlState({ tab: "charts" });
  const { value, View } = TABS.find((each) => each.value === tab) ?? TABS[0];
  const bar = useRef<HTMLDivElement>(null);

  // The tabs begin below the fold, where one that has just been opened would go unseen.
  useEffect(() => {
    const isLow = bar.current!.getBoundingClientRect().top > innerHeight / 2;
    if (value !== "charts" && isLow) bar.current!.scrollIntoView();
  }, [value]);

  return (
    <>
      <div ref={bar} className={styles.tabs}>
        <Choice
          look="tabs"
          label="Details"
          options={TABS}
          value={value}
          onChange={(tab) => update({ tab })}
        />
      </div>
      <div className={styles.tab}>
        <View {...props} />
      </div>
    </>
  );
}

function Page({ run }: { run: Run }) {
  const [ref, seen] = useSeen();
  const playback = usePlayback(run.id, useSource(run).source, seen);
  return (
    <div className={`stack ${styles.page}`}>
      <title>{`${run.name} · qscope`}</title>
      <RunHeader run={run} />
      <RunNotice run={run} />
      <RunStage ref={ref} run={run} playback={playback} seen={seen} />
      <Tabs run={run} playback={playback} />
    </div>
  );
}

export function RunPage({ id }: { id: number }) {
  return <LiveRun id={id}>{(run) => <Page run={run} />}</LiveRun>;
}
