import type { ComponentType } from "react";
import type { Run } from "@/api/types";
import { CheckpointsTab } from "@/checkpoints/CheckpointsTab";
import { useUrlState } from "@/lib/useUrlState";
import { LiveRun } from "@/stream/LiveRun";
import { Choice } from "@/ui/Choice";
import { ChartsTab } from "./ChartsTab";
import { ConfigTab } from "./ConfigTab";
import { LogTab } from "./LogTab";
import { RunHeader } from "./RunHeader";
import { RunNotice } from "./RunNotice";
import styles from "./RunPage.module.css";
import { RunStage } from "./RunStage";

/** A tab is mounted only while it is open, so a closed one costs nothing. */
const TABS = [
  { value: "charts", label: "Charts", View: ChartsTab },
  { value: "checkpoints", label: "Checkpoints", View: CheckpointsTab },
  { value: "config", label: "Config", View: ConfigTab },
  { value: "log", label: "Log", View: LogTab },
] as const satisfies { value: string; label: string; View: ComponentType<{ run: Run }> }[];

export function RunPage({ id }: { id: number }) {
  const [{ tab }, update] = useUrlState({ tab: "charts" });
  const { value, View } = TABS.find((each) => each.value === tab) ?? TABS[0];
  return (
    <LiveRun id={id}>
      {(run) => (
        <div className={`stack ${styles.page}`}>
          <title>{`${run.name} · qscope`}</title>
          <RunHeader run={run} />
          <RunNotice run={run} />
          <RunStage run={run} />
          <Choice
            look="tabs"
            label="Details"
            options={TABS}
            value={value}
            onChange={(tab) => update({ tab })}
          />
          <div className={styles.tab}>
            <View run={run} />
          </div>
        </div>
      )}
    </LiveRun>
  );
}
