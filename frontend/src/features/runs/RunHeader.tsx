import { GitFork } from "lucide-react";
import { Link } from "wouter";
import type { Run } from "@/shared/api/types";
import { formatCount, plural } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { RunControls } from "./RunControls";
import styles from "./RunHeader.module.css";
import { RunStats } from "./RunStats";
import { StatusBadge } from "./StatusBadge";

/** The method in a few words, after whatever the run's name leaves unsaid. */
function describeSetup({ name, config, watched }: Run): string {
  if (watched) return `${name.includes(config.env) ? "" : `${config.env} · `}trained by its own script`;
  const { network, head, replay, target, rule, loss, exploration, n_step: n, final_n_step: finalN } = config;
  return [
    ...[config.env, config.preset, `seed ${config.seed}`].filter((part) => !name.includes(part)),
    `${"dueling" in network && network.dueling ? "dueling " : ""}${network.kind}`,
    head.kind === "categorical" && plural(head.atoms, "atom"),
    head.kind === "quantile" && plural(head.quantiles, "quantile"),
    rule.kind === "custom" && `rule ${rule.name}`,
    rule.kind === "munchausen" && "Munchausen",
    rule.kind === "q_learning" && config.double && "Double",
    head.kind === "scalar" && typeof loss !== "string" && `loss ${loss.name}`,
    exploration.kind === "custom" && `exploration ${exploration.name}`,
    exploration.kind === "noisy" && "noisy",
    exploration.hold > 1 && "held actions",
    n > 1 && (finalN && finalN < n ? `${n}- to ${finalN}-step` : `${n}-step`),
    replay.kind !== "uniform" && (replay.kind === "none" ? "no replay" : "prioritised replay"),
    target.kind !== "hard" && (target.kind === "none" ? "no target network" : "soft target"),
    config.device,
  ]
    .filter(Boolean)
    .join(" · ");
}

function Lineage({ parent }: { parent: NonNullable<Run["parent"]> }) {
  return (
    <p className="row">
      <GitFork />
      <span>
        forked from{" "}
        {parent.run_id === null ? (
          <span title="That run is not on this server">{parent.name}</span>
        ) : (
          <Link href={`/runs/${parent.run_id}`}>{parent.name}</Link>
        )}{" "}
        at step {formatCount(parent.step)}, {parent.with_replay ? "with its replay" : "weights only"}
      </span>
    </p>
  );
}

/** On the home page, the name leads to the run's own page. */
export function RunHeader({ run, linked }: { run: Run; linked?: boolean }) {
  return (
    <header className={styles.header}>
      <div>
        <div className="row">
          <h1>{linked ? <Link href={`/runs/${run.id}`}>{run.name}</Link> : run.name}</h1>
          <StatusBadge run={run} />
        </div>
        <div className="row muted small">
          {describeSetup(run)}
          {run.parent && <Lineage parent={run.parent} />}
          {run.trial && (
            <p>
              trial {run.trial.number} of <Link href={`/experiments/${run.experiment_id}`}>a search</Link>
            </p>
          )}
          {run.tags.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </div>
      </div>
      <RunStats run={run} />
      <RunControls run={run} brief={linked} />
    </header>
  );
}
