import { useQuery } from "@tanstack/react-query";
import { StepForward } from "lucide-react";
import { QueryView } from "@/features/inspection/QueryView";
import { BackToLatest, ViewHeader } from "@/features/inspection/ViewHeader";
import { pickedSubject, type RunViewProps } from "@/features/playback/subjects";
import { usePlayback, type Playback } from "@/features/playback/usePlayback";
import {
  isInapplicable,
  isLive,
  updateQuery,
  useStepToUpdate,
  type InspectionSubject,
} from "@/shared/api/inspection";
import { useCanControl } from "@/shared/api/system";
import { Button } from "@/shared/ui/Button";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { Walkthrough } from "./Walkthrough";

const SLOW = 0.1;
const PACES = [
  { value: "full", label: "Full speed", speed: null },
  { value: "slow", label: "Slow", speed: SLOW, hint: "Follow the updates as they come" },
  { value: "held", label: "Held", speed: 0, hint: "The trainer waits for you, until you leave" },
] as const;

const paceOf = (speed: number | null) => PACES[speed === null ? 0 : speed === 0 ? 2 : 1].value;

function Inspector({ subject, stage }: { subject: InspectionSubject; stage: Playback }) {
  const { run } = subject;
  const live = isLive(subject);
  const canControl = useCanControl();
  // This socket is open only while it sets a speed. Closing it returns the trainer to full speed.
  const own = usePlayback(run.id, { view: "train", fps: 1 }, false);
  const { speed, request } = stage.source.view === "train" ? stage : own;
  const step = useStepToUpdate(subject);
  // The audience sees the speed that the owner set, but may not step the trainer.
  const canStep = canControl && speed !== null;
  // At full speed one update stays on screen, to be read. Poll only when slowed, or until the warm-up ends.
  const query = useQuery({
    ...updateQuery(subject),
    gcTime: 0,
    refetchInterval: ({ state }) => live && (Boolean(speed) || isInapplicable(state.error)) && 1500,
  });
  return (
    <div className="stack">
      <ViewHeader title="What does one update do?" origin={query.data?.source}>
        {live && canControl && <span className="muted small">Trainer</span>}
        {live && canControl && (
          <RadioGroup
            label="Trainer"
            options={PACES}
            value={paceOf(speed)}
            onChange={(pace) =>
              request({ type: "pace", speed: PACES.find(({ value }) => value === pace)!.speed })
            }
          />
        )}
        {live && (
          <Button icon={StepForward} onClick={() => (canStep ? step.mutate() : void query.refetch())}>
            {canStep ? "Next update" : "Latest update"}
          </Button>
        )}
      </ViewHeader>
      <QueryView query={query} otherwise={<BackToLatest run={run} />}>
        {(update) => <Walkthrough subject={subject} update={update} isCurrent={!query.isPlaceholderData} />}
      </QueryView>
    </div>
  );
}

export function UpdateTab(props: RunViewProps) {
  const subject = pickedSubject(props);
  return <Inspector key={String(isLive(subject))} subject={subject} stage={props.playback} />;
}
