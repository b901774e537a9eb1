import { atom } from "nanostores";
import type { QueryClient } from "@tanstack/react-query";
import { throttle } from "lodash-es";
import { runKey, runQuery } from "@/shared/api/runs";
import type { ServerMessage } from "@/shared/api/types";
import { LivePoints } from "./LivePoints";

const EVALUATION_METRICS = ["eval_return", "predicted_q", "actual_return"];

/** Applies a run's websocket messages to the query cache. */
export class RunFeed {
  readonly points = new LivePoints((name) => void this.refetch("series", name));
  /** Counters that go up when charts should redraw: often for those on screen, rarely for the others. */
  readonly visibleVersion = atom(0);
  readonly hiddenVersion = atom(0);
  private readonly stale = new Map<string, string[]>();

  private readonly updateVisible = throttle(() => {
    this.stale.forEach((part) => void this.refetch(...part));
    this.stale.clear();
    this.visibleVersion.set(this.visibleVersion.get() + 1);
  }, 400);
  private readonly updateHidden = throttle(() => this.hiddenVersion.set(this.hiddenVersion.get() + 1), 2500);

  constructor(
    private readonly client: QueryClient,
    private readonly runId: number,
  ) {}

  receive(message: ServerMessage, first: boolean): void {
    // Anything may have happened while the socket was down, a rewind included. History fetched now
    // reaches past the stream's first point, so the two meet with no gap.
    if (first || message.type === "rewind") {
      this.points.clear();
      void this.refetch();
      this.schedule();
    }
    if (message.type === "status") {
      const { queryKey } = runQuery(this.runId);
      const before = this.client.getQueryData(queryKey);
      this.client.setQueryData(queryKey, message.run);
      const hasChanged = before?.status !== message.status || before.activity !== message.run.activity;
      if (!first && hasChanged) this.refetchSoon(["log"], ["checkpoints"], ["evaluations"], ["metrics"]);
    } else if (message.type === "checkpoint") {
      const curves = EVALUATION_METRICS.map((name) => ["series", name]);
      this.refetchSoon(["summary"], ["checkpoints"], ["evaluations"], ["metrics"], ...curves);
    } else if (message.type === "metrics") {
      for (const [name, points] of Object.entries(message.series)) {
        if (!this.points.has(name)) this.refetchSoon(["metrics"]);
        this.points.add(name, points);
      }
      this.schedule();
    }
  }

  /** Cancels requests in flight first, since they may predate the change. */
  async refetch(...part: string[]): Promise<void> {
    const queries = { queryKey: runKey(this.runId, ...part) };
    await this.client.cancelQueries(queries, { revert: false, silent: true });
    await this.client.invalidateQueries(queries);
  }

  /** A fast run sends checkpoints in bursts; one refetch serves a whole burst. */
  private refetchSoon(...parts: string[][]): void {
    for (const part of parts) this.stale.set(part.join(), part);
    this.schedule();
  }

  private schedule(): void {
    this.updateVisible();
    this.updateHidden();
  }
}
