import { GitFork } from "lucide-react";
import { Link } from "wouter";
import type { Run } from "@/api/types";
import { formatCount } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { RunControls } from "./RunControls";
import styles from "./RunPage.module.css";
import { StatusBadge } from "./StatusBadge";
import { Vitals } from "./Vitals";

function Lineage({ parent }: { parent: NonNullable<Run["parent"]> }) {
  return (
    <p className="row">
      <GitFork />
      <span>
        forked from{" "}
        {parent.run_id === null ? (
          `${parent.name} (deleted)`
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
  const { env, preset, seed, device } = run.config;
  return (
    <header className={styles.header}>
      <div>
        <div className="row">
          <h1>{linked ? <Link href={`/runs/${run.id}`}>{run.name}</Link> : run.name}</h1>
          <StatusBadge run={run} />
        </div>
        <div className="row muted small">
          {env} · {preset} · seed {seed} · {device}
          {run.parent && <Lineage parent={run.parent} />}
          {run.tags.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </div>
      </div>
      <Vitals run={run} />
      <RunControls run={run} brief={linked} />
    </header>
  );
}
