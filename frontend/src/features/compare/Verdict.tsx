import { useQuery } from "@tanstack/react-query";
import { verdictQuery } from "@/shared/api/experiments";
import type { Judgement, Summary } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { Notice } from "@/shared/ui/Notice";
import styles from "./Compare.module.css";
import { CompareSection } from "./CompareSection";
import { VariantLabel } from "./VariantLabel";
import { variantsOn, type SeriesStyle } from "./variants";

function OutcomeBadge({ finding }: { finding: Judgement }) {
  if (!finding.settled) return <Badge tone="accent">so far</Badge>;
  if (finding.as_expected === null)
    return <Badge>{finding.outcome === "too_few" ? "no answer" : "open question"}</Badge>;
  return finding.as_expected ? (
    <Badge tone="good">as expected</Badge>
  ) : (
    <Badge tone="warning">not as expected</Badge>
  );
}

function ClaimCard({ finding, keys }: { finding: Judgement; keys: SeriesStyle[] }) {
  const { claim, sides, text, notes, settled } = finding;
  const isWaiting = finding.outcome === "too_few";
  return (
    <li className={`card padded ${styles.finding}`}>
      <header>
        <h3>{claim.question}</h3>
        <OutcomeBadge finding={finding} />
      </header>
      <p className={settled ? undefined : "muted"}>
        {isWaiting && !settled ? "Waiting for seeds to finish…" : text}
      </p>
      <div className={`small ${styles.sides}`}>
        <span className="muted">{finding.measure}</span>
        {sides.map(({ variant, mean, values }) => {
          const key = keys.find(({ label }) => label === variant);
          return (
            <div key={variant}>
              {key ? <VariantLabel of={key} /> : variant}
              <span className="figures">
                <b>{formatValue(mean)}</b> <span className="muted">n={values.length}</span>
              </span>
            </div>
          );
        })}
      </div>
      {settled && !isWaiting && (
        <p className="muted">
          {finding.as_expected === false
            ? "These seeds did not bear the claim out. That happens: try fresh ones, and weigh every result that you have seen."
            : claim.because}
        </p>
      )}
      {notes.map((note) => (
        <p key={note} className={`small ${styles.caution}`}>
          {note}
        </p>
      ))}
    </li>
  );
}

/** The outcome of each of an experiment's claims, if it makes any. */
export function Verdict({ id, summary }: { id: number; summary: Summary }) {
  const { data: verdict, error } = useQuery(verdictQuery(id, summary));
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  if (!verdict?.findings.length) return null;
  const keys = summary.environments.flatMap((environment) => variantsOn(summary, environment.id));
  return (
    <CompareSection
      title="Verdict"
      note="Computed from these runs. A difference is clear when its 95% interval leaves out zero, or a ratio's leaves out one."
    >
      <ul className={styles.findings}>
        {verdict.findings.map((finding, index) => (
          <ClaimCard key={index} finding={finding} keys={keys} />
        ))}
      </ul>
    </CompareSection>
  );
}
