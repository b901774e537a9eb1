import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, ArrowRight, Play, RotateCw } from "lucide-react";
import { lazy, Suspense, useEffect, useRef } from "react";
import { Link } from "wouter";
import { countOf } from "@/features/experiments/counts";
import { LessonResults } from "@/features/lessons/LessonResults";
import { durationOf, mainLessons } from "@/features/lessons/lessons";
import { problemsOf } from "@/shared/api/errors";
import { experimentsQuery, lessonsQuery, useStartLesson } from "@/shared/api/experiments";
import { useCanControl } from "@/shared/api/system";
import type { Lesson } from "@/shared/api/types";
import { formatTime, plural } from "@/shared/lib/format";
import { useUrlState } from "@/shared/lib/useUrlState";
import { Button, buttonClass } from "@/shared/ui/Button";
import { DescriptionList } from "@/shared/ui/DescriptionList";
import { ErrorPage } from "@/shared/ui/ErrorPage";
import { Pending, Problems } from "@/shared/ui/Notice";
import styles from "./Lessons.module.css";

// Markdown and KaTeX weigh as much as the rest of the dashboard, so only a lesson loads them.
const Prose = lazy(() => import("./Prose"));

function Neighbours({ lesson, lessons }: { lesson: Lesson; lessons: Lesson[] }) {
  const main = mainLessons(lessons);
  const place = main.indexOf(lesson);
  const short = lessons.find(({ id }) => id === lesson.long_version_of);
  const next = place < 0 ? undefined : main[place + 1];
  return (
    <nav className="row" aria-label="Lessons">
      <Link href={short ? `/lessons/${short.id}` : "/lessons"} className={buttonClass("quiet")}>
        <ArrowLeft /> {short ? "The short version" : "All lessons"}
      </Link>
      {next && (
        <Link href={`/lessons/${next.id}`} className={buttonClass("quiet")} title={next.title}>
          Next <ArrowRight />
        </Link>
      )}
    </nav>
  );
}

function LessonView({ lesson, lessons }: { lesson: Lesson; lessons: Lesson[] }) {
  const canControl = useCanControl();
  const start = useStartLesson();
  const results = useRef<HTMLDivElement>(null);
  const [{ experiment }, choose] = useUrlState({ experiment: "" });
  const tries = useQuery(experimentsQuery({ lesson: lesson.id, limit: 100 })).data?.items;
  const shown = tries?.find(({ id }) => String(id) === experiment) ?? tries?.[0];
  const isBusy = start.isPending || tries?.some((each) => countOf(each, "running", "queued") > 0);

  const justStarted = start.isSuccess && String(shown?.id) === experiment;
  useEffect(() => {
    if (justStarted) results.current?.scrollIntoView({ behavior: "smooth" });
  }, [justStarted]);

  return (
    <>
      <title>{`${lesson.title} · qscope`}</title>
      <header className="row spread">
        <h1>{lesson.title}</h1>
        <Neighbours lesson={lesson} lessons={lessons} />
      </header>
      <div className={styles.opening}>
        <article className="card">
          <Suspense>
            <Prose text={lesson.text} />
          </Suspense>
        </article>
        <aside className="card padded stack" aria-label="The experiment">
          <h2>The experiment</h2>
          <DescriptionList
            items={{
              Environment: lesson.env,
              Variants: lesson.variants.map((label) => <div key={label}>{label}</div>),
              Seeds: `${lesson.runs / lesson.variants.length} each, ${plural(lesson.runs, "run")}`,
              "On two cores": durationOf(lesson),
            }}
          />
          <Problems problems={problemsOf(start.error)} />
          {canControl ? (
            <Button
              tone="primary"
              icon={shown ? RotateCw : Play}
              disabled={isBusy}
              onClick={() => start.mutate(lesson.id)}
            >
              {isBusy ? "Training…" : shown ? "Run again on fresh seeds" : "Run the experiment"}
            </Button>
          ) : (
            !shown && <p className="muted">The results will appear here when the lesson is run.</p>
          )}
          {tries && tries.length > 1 && (
            <select
              aria-label="Results shown"
              value={shown?.id}
              onChange={(event) => choose({ experiment: event.target.value })}
            >
              {tries.map(({ id, seeds, created_at }) => (
                <option key={id} value={id}>
                  Seeds {seeds[0]}–{seeds.at(-1)} · {formatTime(created_at)}
                </option>
              ))}
            </select>
          )}
          {lessons
            .filter(({ long_version_of }) => long_version_of === lesson.id)
            .map((long) => (
              <p key={long.id} className="muted small">
                The long version takes {durationOf(long)}:{" "}
                <Link href={`/lessons/${long.id}`}>{long.title}</Link>
              </p>
            ))}
        </aside>
      </div>
      {shown && (
        <div ref={results} className={`stack ${styles.results}`}>
          <LessonResults key={shown.id} lesson={lesson} id={shown.id} />
        </div>
      )}
    </>
  );
}

export function LessonPage({ id }: { id: string }) {
  const { data, error } = useQuery(lessonsQuery);
  if (!data) return <Pending error={error} />;
  const lesson = data.items.find((each) => each.id === id);
  if (lesson) return <LessonView lesson={lesson} lessons={data.items} />;
  const problem = data.problems.find((each) => each.startsWith(`${id}.`));
  return <ErrorPage title="No such lesson">{problem ?? "Check the address."}</ErrorPage>;
}
