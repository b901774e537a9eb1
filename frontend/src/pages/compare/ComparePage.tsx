import { useQuery } from "@tanstack/react-query";
import { Comparison } from "@/features/compare/Comparison";
import { ExperimentHeader } from "@/features/experiments/ExperimentHeader";
import { SearchResults } from "@/features/search/SearchResults";
import { hasStatus } from "@/shared/api/errors";
import { runCountOf, summaryQuery, type ComparisonSubject } from "@/shared/api/experiments";
import { plural } from "@/shared/lib/format";
import { useUrlState } from "@/shared/lib/useUrlState";
import { ErrorPage } from "@/shared/ui/ErrorPage";
import { Pending } from "@/shared/ui/Notice";

export function ComparePage({ subject }: { subject: ComparisonSubject }) {
  const { data: summary, error } = useQuery(summaryQuery(subject));
  if (hasStatus(error, 404))
    return <ErrorPage title="Nothing to compare">The server says: {error?.message}.</ErrorPage>;
  if (!summary) return <Pending error={error} />;
  return (
    <>
      <title>{`${summary.experiment?.name ?? "Compare"} · qscope`}</title>
      {summary.experiment ? (
        <ExperimentHeader experiment={summary.experiment} summary={summary} />
      ) : (
        <header>
          <h1>Compare {plural(runCountOf(summary), "run")}</h1>
          <p className="muted">Runs that differ only in their seed count as one variant.</p>
        </header>
      )}
      {summary.experiment && summary.search ? (
        <SearchResults id={summary.experiment.id} summary={summary} search={summary.search} />
      ) : (
        <Comparison subject={subject} summary={summary} />
      )}
    </>
  );
}

export function CompareRunsPage() {
  const [{ runs }] = useUrlState({ runs: "" });
  if (!/^\d+(,\d+)*$/.test(runs))
    return <ErrorPage title="Nothing to compare">Tick some runs in the table, and press Compare.</ErrorPage>;
  return <ComparePage key={runs} subject={runs.split(",").map(Number)} />;
}
