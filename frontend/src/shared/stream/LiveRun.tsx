import { useQuery, useQueryClient } from "@tanstack/react-query";
import { createContext, use, useEffect, useState, type ReactNode } from "react";
import { hasStatus } from "@/shared/api/errors";
import { runQuery } from "@/shared/api/runs";
import type { Run } from "@/shared/api/types";
import { usePageVisible } from "@/shared/lib/visibility";
import { ErrorPage } from "@/shared/ui/ErrorPage";
import { Pending } from "@/shared/ui/Notice";
import { connect } from "./connect";
import { RunFeed } from "./RunFeed";

const FeedContext = createContext<RunFeed | null>(null);

export const useRunFeed = () => use(FeedContext)!;

/** Renders a run, and keeps it and every query about it current. Give it the run's id as its key. */
export function LiveRun({ id, children }: { id: number; children: (run: Run) => ReactNode }) {
  const client = useQueryClient();
  const [feed] = useState(() => new RunFeed(client, id));
  const { data: run, error } = useQuery(runQuery(id));
  const gone = hasStatus(error, 404);
  const following = usePageVisible() && run !== undefined && !gone;

  useEffect(() => {
    if (!following) return;
    return connect(
      id,
      { view: "none", episodes: false },
      {
        onMessage: (message, first) => feed.receive(message, first),
        onGone: () => void feed.refetch("summary"),
      },
    ).close;
  }, [id, feed, following]);

  if (gone) return <ErrorPage title="No such run">It may have been deleted.</ErrorPage>;
  if (!run) return <Pending error={error} />;
  return <FeedContext value={feed}>{children(run)}</FeedContext>;
}
