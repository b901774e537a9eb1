import { useQuery } from "@tanstack/react-query";
import { Pause } from "lucide-react";
import { useState } from "react";
import { ActionShares } from "@/features/inspection/ActionBars";
import { QueryView } from "@/features/inspection/QueryView";
import { BackToLatest, ViewHeader } from "@/features/inspection/ViewHeader";
import { pickedSubject, type RunViewProps } from "@/features/playback/subjects";
import { isLive, replayQuery } from "@/shared/api/inspection";
import type { Replay, Run } from "@/shared/api/types";
import { formatCount } from "@/shared/lib/format";
import { useVisible } from "@/shared/lib/visibility";
import { Toggle } from "@/shared/ui/Button";
import { Meter } from "@/shared/ui/Meter";
import { Section } from "@/shared/ui/Section";
import { Distribution } from "./Distribution";
import styles from "./Replay.module.css";
import { TransitionCard } from "./TransitionCard";

/** What a priority goes by. */
const SURPRISES = {
  scalar: { symbol: "|δ|", note: "" },
  categorical: {
    symbol: "KL",
    note: " It goes by the KL divergence of the prediction from its target, not by δ.",
  },
  quantile: { symbol: "loss", note: " It goes by the quantile loss, not by δ." },
};

function Contents({ run, replay }: { run: Run; replay: Replay }) {
  const { head, rule } = run.config;
  const surprise = SURPRISES[head.kind];
  const { size, capacity, terminal, actions } = replay;
  return (
    <div className={styles.panels}>
      <Section title="Fill" help="Once the buffer is full, each new transition pushes the oldest out.">
        <div className={`figures ${styles.fill}`}>
          <p className="muted">
            <b>{formatCount(size)}</b> of {formatCount(capacity)} transitions
          </p>
          <Meter label="Fill" share={size / capacity} />
          <p className="muted small">
            {formatCount(terminal)} of them are terminal, and have{" "}
            {rule.kind === "q_learning"
              ? "the reward alone as their target"
              : "no next state to bootstrap from"}
            .
          </p>
        </div>
      </Section>
      <Section
        title="Actions"
        unit="share"
        help="How often each was taken. One that is never taken is never corrected."
      >
        <ActionShares
          label="Share of each action"
          names={run.actions}
          values={actions.map((count) => count / size)}
        />
      </Section>
      <Distribution
        title="Reward"
        unit={run.config.n_step > 1 ? `over up to ${run.config.n_step} steps` : "as learnt from"}
        help="Rewards as the learner sees them. Where nearly all are zero, there is little to learn from."
        histogram={replay.rewards}
      />
      <Distribution
        title="TD error"
        unit="|δ|"
        help="How wrong the network now is about transitions sampled from across the buffer."
        histogram={replay.td_errors}
      />
      <Distribution
        title="Age"
        unit="transitions since"
        help="How long ago the transitions were stored. Old ones were played by an agent that knew less."
        histogram={replay.ages}
      />
      <Distribution
        title="Sampling probability"
        unit="by age"
        help="Where minibatches come from. Uniform replay favours no age; priorities favour what is new or surprising."
        histogram={{ ...replay.ages, counts: replay.draw_chances }}
        probabilities
      />
      {replay.priorities && (
        <Distribution
          title="Priority"
          unit={`(${surprise.symbol} + ε)ᵅ`}
          help={`Each transition is sampled in proportion to this. New ones get the highest so far.${surprise.note}`}
          histogram={replay.priorities}
        />
      )}
    </div>
  );
}

export function ReplayTab(props: RunViewProps) {
  const { run } = props;
  const subject = pickedSubject(props);
  const [ref, visible] = useVisible();
  const [frozen, setFrozen] = useState(false);
  const query = useQuery({
    ...replayQuery(subject),
    refetchInterval: isLive(subject) && visible && !frozen && 3000,
  });
  return (
    <div ref={ref} className="stack">
      <ViewHeader title="What does it remember?" origin={query.data?.source}>
        {isLive(subject) && (
          <Toggle icon={Pause} on={frozen} title="Training goes on" onClick={() => setFrozen(!frozen)}>
            Freeze this view
          </Toggle>
        )}
      </ViewHeader>
      <QueryView query={query} otherwise={<BackToLatest run={run} />}>
        {(replay) => (
          <>
            <Contents run={run} replay={replay} />
            <Section
              title="Most surprising"
              help={`The transitions with the largest TD error, δ = target − Q(s, a): the state, and the one that followed.${run.config.head.kind === "scalar" ? "" : " δ compares only the means of the two distributions."}`}
              aside={<span className="muted small">of {formatCount(replay.examined)} examined</span>}
            >
              <ol className={styles.surprises}>
                {replay.surprising.map((transition, rank) => (
                  <TransitionCard key={rank} run={run} transition={transition} />
                ))}
              </ol>
            </Section>
          </>
        )}
      </QueryView>
    </div>
  );
}
