import { stringify } from "yaml";
import { YAML_STYLE } from "@/features/settings/edits";
import { useCanControl } from "@/shared/api/system";
import type { Run, RunConfig } from "@/shared/api/types";
import { hasAgent } from "@/shared/api/watched";
import { formatBytes, formatCount, formatDuration, formatPercent, formatTime } from "@/shared/lib/format";
import { DescriptionList } from "@/shared/ui/DescriptionList";
import { Section } from "@/shared/ui/Section";
import { Snippet } from "@/shared/ui/Snippet";
import { cutOffFrames } from "./protocol";
import styles from "./RunPage.module.css";

const yesOrNo = (value: boolean) => (value ? "yes" : "no");

function protocolOf(
  atari: NonNullable<RunConfig["atari"]>,
  { observation, evaluation, max_episode_steps }: RunConfig,
) {
  const sight =
    observation.kind === "pixels"
      ? `${observation.size}×${observation.size} ${observation.grayscale ? "grey" : "colour"}`
      : "the console's RAM";
  return {
    "The agent sees": sight,
    "Frames stacked": observation.frame_stack,
    "Each action is held for": `${atari.frame_skip} frames`,
    "Sticky actions": atari.sticky_actions ? formatPercent(atari.sticky_actions) : "no",
    "No-op starts": `up to ${atari.noop_max}`,
    "FIRE pressed to start a life": yesOrNo(atari.fire_to_start),
    "A lost life ends bootstrapping": yesOrNo(atari.terminal_on_life_loss),
    "Rewards clipped for learning": yesOrNo(atari.clip_rewards),
    "An episode is cut off after": `${formatCount(cutOffFrames(atari, max_episode_steps))} frames`,
    Actions: atari.full_action_space ? "all 18" : "those that the game uses",
    Scores: "unclipped, over all lives",
    "Evaluated at": `ε ${evaluation.epsilon}`,
  };
}

function LoopConfig({ values }: { values: Record<string, string> }) {
  const whyEmpty = useCanControl() ? "No config was passed to qscope.watch." : "Only the owner can see it.";
  return (
    <Section title="The loop's config">
      {Object.keys(values).length > 0 ? (
        <DescriptionList items={values} />
      ) : (
        <p className="muted">{whyEmpty}</p>
      )}
    </Section>
  );
}

export function ConfigTab({ run }: { run: Run }) {
  const { config, provenance, watched } = run;
  return (
    <div className={styles.columns}>
      <div className="stack">
        <Section title="About">
          {run.notes && <p className={styles.notes}>{run.notes}</p>}
          <DescriptionList
            items={{
              Created: formatTime(run.created_at),
              "Training time": formatDuration(run.train_seconds),
              "Size in the database": formatBytes(run.size_bytes),
            }}
          />
        </Section>
        {config.atari && (
          <Section title={watched ? "Atari protocol of Play and scores" : "Atari protocol"}>
            <DescriptionList items={protocolOf(config.atari, config)} />
          </Section>
        )}
        {provenance && (
          <Section title="Provenance">
            <DescriptionList
              items={{
                Hardware: provenance.hardware,
                ...provenance.versions,
                ...(!watched && { "Imported code": provenance.imported_code ?? "none" }),
              }}
            />
          </Section>
        )}
      </div>
      <div className="stack">
        {watched && <LoopConfig values={watched.config} />}
        {hasAgent(run) && (
          <Section title={watched ? "What a fork would train with" : "Settings"}>
            <Snippet label="Settings as YAML" text={stringify(config, YAML_STYLE)} />
          </Section>
        )}
      </div>
    </div>
  );
}
