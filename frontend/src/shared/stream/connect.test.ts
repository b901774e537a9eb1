import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { connect } from "./connect";

vi.mock("@/shared/api/urls", () => ({ appUrl: (path: string) => new URL(path, "http://localhost/") }));

const dialled: FakeSocket[] = [];

class FakeSocket extends EventTarget {
  readyState = 0;
  close = vi.fn();

  constructor(readonly url: string) {
    super();
    dialled.push(this);
  }
}

const follow = () => connect(1, { view: "play" }, { onMessage: () => {} });

beforeEach(() => {
  dialled.length = 0;
  vi.stubGlobal("WebSocket", FakeSocket);
  vi.useFakeTimers();
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("a stream that is closed at once never reaches the server", async () => {
  follow().close();
  await vi.advanceTimersByTimeAsync(1000);
  expect(dialled).toEqual([]);
});

test("a stream that is closed during its handshake hangs up when that ends", async () => {
  const stream = follow();
  await vi.advanceTimersByTimeAsync(1000);
  const socket = dialled[0]!;
  stream.close();
  expect(socket.close).not.toHaveBeenCalled();

  socket.readyState = 1;
  socket.dispatchEvent(new Event("open"));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(socket.close).toHaveBeenCalledOnce();
  expect(dialled).toHaveLength(1);
});
