import { useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import { Link } from "wouter";
import compare from "@/features/compare/Compare.module.css";
import { CompareSection } from "@/features/compare/CompareSection";
import { CurveChart } from "@/features/compare/CurveChart";
import { CurveControls } from "@/features/compare/CurveControls";
import { SideBySide } from "@/features/compare/SideBySide";
import { SweepChart } from "@/features/compare/SweepChart";
import { SCORES_NOTE, ScoreTable } from "@/features/compare/Tables";
import { variantsOn } from "@/features/compare/variants";
import { Verdict } from "@/features/compare/Verdict";
import { ExperimentControls } from "@/features/experiments/ExperimentControls";
import { ExperimentProgress } from "@/features/experiments/ExperimentProgress";
import { summaryQuery } from "@/shared/api/experiments";
import type { Lesson } from "@/shared/api/types";
import { buttonClass } from "@/shared/ui/Button";
import { Notes, Pending } from "@/shared/ui/Notice";

export function LessonResults({ lesson, id }: { lesson: Lesson; id: number }) {
  const { data: summary, error } = useQuery(summaryQuery(id));
  if (!summary?.experiment) return <Pending error={error} />;
  const env = summary.environments[0]!.id;
  const variants = variantsOn(summary, env);
  return (
    <>
      <div className="card padded row spread">
        <ExperimentProgress experiment={summary.experiment} />
        <div className="row">
          <ExperimentControls experiment={summary.experiment} summary={summary} />
          <Link href={`/experiments/${id}`} className={buttonClass()}>
            Full comparison <ArrowRight />
          </Link>
        </div>
      </div>
      <SideBySide variants={variants} />
      <CompareSection title="Learning" controls={<CurveControls />}>
        <div className={compare.figures}>
          {lesson.charts.map((chart, index) => (
            <CurveChart key={index} subject={id} summary={summary} env={env} height={19} {...chart} />
          ))}
          {Object.keys(lesson.experiment.grid).length > 0 &&
            summary.sweeps.map((sweep, index) => (
              <SweepChart key={`sweep ${index}`} sweep={sweep} summary={summary} />
            ))}
        </div>
      </CompareSection>
      <Verdict id={id} summary={summary} />
      <CompareSection title="Final scores" note={SCORES_NOTE}>
        <Notes tone="warning" notes={summary.notes} />
        <ScoreTable variants={variants} />
      </CompareSection>
    </>
  );
}
