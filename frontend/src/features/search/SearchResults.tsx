import { sortBy } from "lodash-es";
import layout from "@/features/compare/Compare.module.css";
import { CompareSection } from "@/features/compare/CompareSection";
import { CurveChart } from "@/features/compare/CurveChart";
import { ScoreChart } from "@/features/compare/ScoreChart";
import { SCORES_NOTE, ScoreTable } from "@/features/compare/Tables";
import { variantsOn } from "@/features/compare/variants";
import type { SearchSummary, Summary } from "@/shared/api/types";
import { formatPercent, plural } from "@/shared/lib/format";
import { Notes } from "@/shared/ui/Notice";
import { Importances } from "./Importances";
import styles from "./Search.module.css";
import { ProgressChart, SettingChart } from "./TrialCharts";
import { TrialTable } from "./TrialTable";
import { Winner } from "./Winner";

function describePruning({ trials, steps, full_steps }: SearchSummary) {
  const pruned = trials.filter(({ state }) => state === "pruned").length;
  if (pruned > 0)
    return `Stopping ${plural(pruned, "trial")} early saved ${formatPercent(1 - steps / full_steps)} of the steps.`;
}

export function SearchResults({
  id,
  summary,
  search,
}: {
  id: number;
  summary: Summary;
  search: SearchSummary;
}) {
  const env = summary.environments[0]?.id;
  const variants = env ? variantsOn(summary, env) : [];
  const error = summary.experiment?.search?.error;
  const paths = sortBy(Object.keys(search.space), (path) => -(search.importances[path] ?? 0));
  const table = (
    <CompareSection title="Trials" note={describePruning(search)}>
      <TrialTable search={search} />
    </CompareSection>
  );
  return (
    <>
      <Notes tone="warning" notes={error ? [...summary.notes, error] : summary.notes} />
      <Winner id={id} search={search} />
      {/* Until there is a score, the trials in training are all that there is to see. */}
      {!search.best && table}
      <CompareSection
        title="The search"
        note="Dots are final scores. Rings are trials that were pruned, at their training score by then."
      >
        <div className={layout.lead}>
          <ProgressChart search={search} start={summary.variants.start?.mean} />
          <Importances search={search} />
        </div>
        <div className={styles.settings}>
          {paths.map((path) => (
            <SettingChart key={path} search={search} path={path} />
          ))}
        </div>
      </CompareSection>
      {env && (
        <CompareSection title="On fresh seeds" note={SCORES_NOTE}>
          <div className={layout.lead}>
            <CurveChart subject={id} summary={summary} env={env} metric="episode_return" height={18} />
            <ScoreChart variants={variants} />
          </div>
          <ScoreTable variants={variants} />
        </CompareSection>
      )}
      {search.best && table}
    </>
  );
}
