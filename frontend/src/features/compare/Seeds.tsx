import type { CSSProperties } from "react";
import { Link } from "wouter";
import { formatValue } from "@/shared/lib/format";
import styles from "./Compare.module.css";
import { endingOf, type Variant } from "./variants";

const IRREGULAR = ["diverged", "failed", "stopped", "deleted"] as const;

/** A chip for each seed of a variant, which fills as it trains and leads to its run. */
export function Seeds({ variant }: { variant: Variant }) {
  return (
    <div className={styles.seeds}>
      {variant.members.map((member) => {
        const score = member.score === null ? "" : `, score ${formatValue(member.score)}`;
        const about = `Seed ${member.seed}: ${endingOf(member)}${score}`;
        return (
          <Link
            key={member.run_id}
            href={`/runs/${member.run_id}`}
            className={styles.seed}
            data-status={member.status}
            style={{ "--done": `${(100 * member.step) / member.total_steps}%` } as CSSProperties}
            title={about}
            aria-label={about}
          >
            {member.seed}
          </Link>
        );
      })}
      {IRREGULAR.filter((cause) => variant[cause].length > 0).map((cause) => (
        <span key={cause}>
          {variant[cause].length} {cause}
        </span>
      ))}
    </div>
  );
}
