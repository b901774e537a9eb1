import { Link } from "wouter";
import type { ExperimentHeading, Summary } from "@/shared/api/types";
import { sizeOf } from "./counts";
import { ExperimentControls } from "./ExperimentControls";
import { ExperimentProgress } from "./ExperimentProgress";

export function ExperimentHeader({
  experiment,
  summary,
}: {
  experiment: ExperimentHeading;
  summary: Summary;
}) {
  return (
    <header className="row spread">
      <div>
        <h1>{experiment.name}</h1>
        <div className="row">
          <p className="muted">
            {sizeOf(experiment)}
            {experiment.lesson && (
              <>
                , from{" "}
                <Link href={`/lessons/${experiment.lesson}?experiment=${experiment.id}`}>a lesson</Link>
              </>
            )}
          </p>
          <ExperimentProgress experiment={experiment} />
        </div>
      </div>
      <ExperimentControls experiment={experiment} summary={summary} />
    </header>
  );
}
