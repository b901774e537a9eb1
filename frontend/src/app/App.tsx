import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { Route, Switch, useLocation } from "wouter";
import { ComparePage, CompareRunsPage } from "@/pages/compare/ComparePage";
import { ExperimentsPage } from "@/pages/experiments/ExperimentsPage";
import { NewExperimentPage } from "@/pages/experiments/NewExperimentPage";
import { RunsPage } from "@/pages/home/RunsPage";
import { LessonPage } from "@/pages/lessons/LessonPage";
import { LessonsPage } from "@/pages/lessons/LessonsPage";
import { NewRunPage } from "@/pages/new-run/NewRunPage";
import { RunPage } from "@/pages/run/RunPage";
import { hasStatus } from "@/shared/api/errors";
import { systemQuery } from "@/shared/api/system";
import { ErrorPage } from "@/shared/ui/ErrorPage";
import { Notice } from "@/shared/ui/Notice";
import { Toast } from "@/shared/ui/Toast";
import styles from "./App.module.css";
import { SignIn } from "./SignIn";
import { TopBar } from "./TopBar";

export function App() {
  const client = useQueryClient();
  const [path] = useLocation();
  // This poll is also how the page learns that the server has gone, or that its token was revoked.
  const system = useQuery({
    ...systemQuery,
    select: () => true,
    refetchInterval: ({ state }) => (hasStatus(state.error, 401) ? false : 2000),
    refetchOnWindowFocus: false,
  });
  const unreachable = system.isError;

  useEffect(() => {
    if (!unreachable) void client.invalidateQueries({ predicate: ({ state }) => state.status === "error" });
  }, [client, unreachable]);
  useEffect(() => void scrollTo(0, 0), [path]);

  if (hasStatus(system.error, 401)) return <SignIn wasSignedIn={system.data !== undefined} />;
  return (
    <>
      <TopBar />
      <main className={`stack ${styles.page}`}>
        {unreachable && <Notice tone="warning">The server is not answering. Reconnecting…</Notice>}
        <ErrorBoundary
          resetKeys={[path]}
          fallbackRender={({ error }) => (
            <ErrorPage title="This page broke">{String(error)} Reload to try again.</ErrorPage>
          )}
        >
          {system.data && <Pages />}
        </ErrorBoundary>
      </main>
      <Toast />
    </>
  );
}

function Pages() {
  return (
    <Switch>
      <Route path="/" component={RunsPage} />
      <Route path="/new" component={NewRunPage} />
      <Route path={/^\/runs\/(?<id>\d+)\/?$/}>{({ id }) => <RunPage key={id} id={Number(id)} />}</Route>
      <Route path="/compare" component={CompareRunsPage} />
      <Route path="/experiments" component={ExperimentsPage} />
      <Route path="/experiments/new" component={NewExperimentPage} />
      <Route path={/^\/experiments\/(?<id>\d+)\/?$/}>
        {({ id }) => <ComparePage key={id} subject={Number(id)} />}
      </Route>
      <Route path="/lessons" component={LessonsPage} />
      <Route path="/lessons/:id">{({ id }) => <LessonPage key={id} id={id} />}</Route>
      <Route>
        <ErrorPage title="No such page">Check the address.</ErrorPage>
      </Route>
    </Switch>
  );
}
