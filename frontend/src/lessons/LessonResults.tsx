import { useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import { Link } from "wouter";
import { summaryQuery } from "@/api/experiments";
import type { Lesson } from "@/api/types";
import compare from "@/compare/Compare.module.css";
import { CurveChart } from "@/compare/CurveChart";
import { CurveControls } from "@/compare/CurveControls";
import { Part } from "@/compare/Part";
import { SideBySide } from "@/compare/SideBySide";
import { SweepChart } from "@/compare/SweepChart";
import { SCORES_NOTE, ScoreTable } from "@/compare/Tables";
import { variantsOn } from "@/compare/variants";
import { Verdict } from "@/compare/Verdict";
import { ExperimentControls } from "@/experiments/ExperimentControls";
import { Progress } from "@/experiments/Progress";
import { buttonClass } from "@/ui/Button";
import { Notes, Pending } from "@/ui/Notice";

export function LessonResults({ lesson, id }: { lesson: Lesson; id: number }) {
  const { data: summary, error } = useQuery(summaryQuery(id));
  if (!summary?.experiment) return <Pending error={error} />;
  const env = summary.environments[0]!.id;
  const variants = variantsOn(summary, env);
  return (
    <>
      <div className="card padded row spread">
        <Progress experiment={summary.experiment} />
        <div className="row">
          <ExperimentControls experiment={summary.experiment} summary={summary} />
          <Link href={`/experiments/${id}`} className={buttonClass()}>
            Full comparison <ArrowRight />
          </Link>
        </div>
      </div>
      <SideBySide variants={variants} />
      <Part title="Learning" controls={<CurveControls />}>
        <div className={compare.figures}>
          {lesson.charts.map((chart, index) => (
            <CurveChart key={index} subject={id} summary={summary} env={env} height={19} {...chart} />
          ))}
          {Object.keys(lesson.experiment.grid).length > 0 &&
            summary.sweeps.map((sweep, index) => (
              <SweepChart key={`sweep ${index}`} sweep={sweep} summary={summary} />
            ))}
        </div>
      </Part>
      <Verdict id={id} summary={summary} />
      <Part title="Final scores" note={SCORES_NOTE}>
        <Notes tone="warning" notes={summary.notes} />
        <ScoreTable variants={variants} />
      </Part>
    </>
  );
}
