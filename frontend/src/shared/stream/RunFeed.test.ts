import { QueryClient, QueryObserver } from "@tanstack/react-query";
import { expect, test, vi } from "vitest";
import { runKey } from "@/shared/api/runs";
import type { ServerMessage } from "@/shared/api/types";
import { RunFeed } from "./RunFeed";

vi.mock("@/shared/api/urls", () => ({ appUrl: (path: string) => new URL(path, "http://localhost/") }));

const pointAt = (step: number): ServerMessage => ({
  type: "metrics",
  step,
  series: { loss: { step: [step], mean: [1], min: [1], max: [1] } },
});

/** A feed, and an open chart whose requests for history are answered by `fetchHistory`. */
function watchRun(fetchHistory: () => Promise<string>) {
  const client = new QueryClient();
  const chart = new QueryObserver(client, { queryKey: runKey(1, "series", "loss"), queryFn: fetchHistory });
  chart.subscribe(() => {});
  return { feed: new RunFeed(client, 1), history: () => chart.getCurrentResult().data };
}

test("a rewind forgets the undone points, and fetches the history again", async () => {
  let stored = "up to 150";
  const { feed, history } = watchRun(() => Promise.resolve(stored));
  await expect.poll(history).toBe("up to 150");
  feed.receive(pointAt(150), false);

  stored = "up to 100";
  feed.receive({ type: "rewind", step: 100 }, false);
  feed.receive(pointAt(110), false);

  expect(feed.points.of("loss").flatMap(({ step }) => step)).toEqual([110]);
  await expect.poll(history).toBe("up to 100");
});

test("history asked for before the socket opened is not trusted to reach the stream", async () => {
  const fetchHistory = vi.fn(() => Promise.resolve("fresh")).mockReturnValueOnce(new Promise(() => {}));
  const { feed, history } = watchRun(fetchHistory);
  feed.receive(pointAt(10), true);
  await expect.poll(history).toBe("fresh");
});
