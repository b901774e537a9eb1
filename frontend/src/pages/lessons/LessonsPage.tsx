import { useQuery } from "@tanstack/react-query";
import { Timer } from "lucide-react";
import { Link } from "wouter";
import { durationOf, mainLessons } from "@/features/lessons/lessons";
import { lessonsQuery } from "@/shared/api/experiments";
import { Notice, Pending } from "@/shared/ui/Notice";
import { Thumbnail } from "@/shared/ui/Thumbnail";
import styles from "./Lessons.module.css";

export function LessonsPage() {
  const { data, error } = useQuery(lessonsQuery);
  if (!data) return <Pending error={error} />;
  return (
    <>
      <title>Lessons · qscope</title>
      <header>
        <h1>Lessons</h1>
        <p className="muted">
          Each puts a claim about DQN to the test, with real training and a computed verdict.
        </p>
      </header>
      {data.problems.map((problem) => (
        <Notice key={problem} tone="warning">
          A lesson was left out. {problem}
        </Notice>
      ))}
      <ol className={styles.cards}>
        {mainLessons(data.items).map((lesson, index) => (
          <li key={lesson.id}>
            <Link href={`/lessons/${lesson.id}`} className={`card ${styles.card}`}>
              <Thumbnail environment={{ id: lesson.env, family: "lesson", unavailable: null }} />
              <div>
                <h2>
                  <span className="muted figures">{index + 1}</span> {lesson.title}
                </h2>
                <p className="muted">{lesson.summary}</p>
                <p className="muted small">
                  <Timer /> {durationOf(lesson)}
                </p>
              </div>
            </Link>
          </li>
        ))}
      </ol>
    </>
  );
}
