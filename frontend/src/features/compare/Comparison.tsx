import type { ComparisonSubject } from "@/shared/api/experiments";
import type { Summary } from "@/shared/api/types";
import { useUrlState } from "@/shared/lib/useUrlState";
import { Notes } from "@/shared/ui/Notice";
import { AcrossGames } from "./AcrossGames";
import styles from "./Compare.module.css";
import { CompareSection } from "./CompareSection";
import { CurveChart } from "./CurveChart";
import { CurveControls } from "./CurveControls";
import { ScoreChart } from "./ScoreChart";
import { SideBySide } from "./SideBySide";
import { SweepChart } from "./SweepChart";
import { differencesAmong, DifferenceTable, PairTable, SCORES_NOTE, ScoreTable } from "./Tables";
import { variantsOn } from "./variants";
import { Verdict } from "./Verdict";

export function Comparison({ subject, summary }: { subject: ComparisonSubject; summary: Summary }) {
  const [chosen, choose] = useUrlState({ env: "", metric: "episode_return" });
  const { environments, aggregates } = summary;
  const env = (environments.find(({ id }) => id === chosen.env) ?? environments[0]!).id;
  const variants = variantsOn(summary, env);
  const pairs = summary.pairs.filter(({ variant }) => summary.variants[variant]!.env === env);
  const sweeps = summary.sweeps.filter((sweep) => sweep.env === env);

  const controls = (
    <>
      {environments.length > 1 && (
        <select
          aria-label="Environment"
          value={env}
          onChange={(event) => choose({ env: event.target.value })}
        >
          {environments.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      )}
      <select
        aria-label="Metric"
        value={chosen.metric}
        onChange={(event) => choose({ metric: event.target.value })}
      >
        {!summary.metrics.some(({ name }) => name === chosen.metric) && <option>{chosen.metric}</option>}
        {summary.metrics.map((metric) => (
          <option key={metric.name} value={metric.name}>
            {metric.title}
          </option>
        ))}
      </select>
      <CurveControls />
    </>
  );
  return (
    <>
      <Notes tone="warning" notes={summary.notes} />
      {aggregates && <AcrossGames aggregates={aggregates} />}
      <CompareSection title="Learning" controls={controls}>
        <div className={styles.lead}>
          <CurveChart subject={subject} summary={summary} env={env} metric={chosen.metric} height={25} />
          <ScoreChart variants={variants} />
        </div>
      </CompareSection>
      <CompareSection title="Final scores" note={SCORES_NOTE}>
        <ScoreTable variants={variants} />
        {sweeps.length > 0 && (
          <div className={styles.figures}>
            {sweeps.map((sweep) => (
              <SweepChart key={sweep.setting} sweep={sweep} summary={summary} />
            ))}
          </div>
        )}
      </CompareSection>
      {typeof subject === "number" && <Verdict id={subject} summary={summary} />}
      <SideBySide key={env} variants={variants} />
      {pairs.length > 0 && (
        <CompareSection
          title="Head to head"
          note="Of twenty pairs that do not really differ, about one will seem to."
        >
          <PairTable pairs={pairs} keys={variants} />
        </CompareSection>
      )}
      {differencesAmong(summary, variants).length > 0 && (
        <CompareSection title="Settings that differ">
          <DifferenceTable summary={summary} variants={variants} />
        </CompareSection>
      )}
    </>
  );
}
