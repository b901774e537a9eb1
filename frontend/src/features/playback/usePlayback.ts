import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";
import { atom } from "nanostores";
import type { Extra, ViewerMessage } from "@/shared/api/types";
import { asSentence } from "@/shared/lib/format";
import { connect, type Stream } from "@/shared/stream/connect";
import type { Frame } from "@/shared/stream/frame";
import { normalPace, withSpeed } from "./pace";

export interface PlaybackSource {
  view: "play" | "train" | "episode";
  /** Left out: an active run's newest weights, a finished one's best, or those nearest to the episode. */
  checkpoint?: number;
  episode?: number;
  /** With a seed, the viewer gets a private rollout that always starts from the same state. */
  seed?: number;
  fps?: number;
}

const RETRY_MS = 3000;

/** A run's frames, received only while they are `visible` or some view wants an extra. */
export function usePlayback(runId: number, source: PlaybackSource, visible: boolean) {
  const { view, checkpoint, episode, seed, fps } = source;
  const [frames] = useState(() => atom<Frame | null>(null));
  const [error, setError] = useState<string | null>(null);
  const [extraRequests, setExtraRequests] = useState<{ extra: Extra }[]>([]);
  const [seeks, setSeeks] = useState(0);
  const stream = useRef<Stream>(null);

  const viewKey = `${view} ${episode}`;
  const [pace, setPace] = useState(normalPace(viewKey));
  if (pace.viewKey !== viewKey) setPace(normalPace(viewKey));
  const { speed, speedAfterHold } = pace;
  const setSpeed = useCallback(
    (speed: number | null) => setPace((before) => withSpeed(before, viewKey, speed)),
    [viewKey],
  );
  const reached = useRef({ viewKey, step: 0 });

  const extras = [...new Set(extraRequests.map(({ extra }) => extra))].sort();
  // The server forgets the speed and position when the socket closes, so scrolling away must not close it.
  const connected = visible || speed !== null || view === "episode" || extras.length > 0;
  const current = useEffectEvent(() => ({ speed: speed ?? undefined, extras }));
  const sendExtras = useEffectEvent(() => stream.current?.send({ type: "show", extras }));

  useEffect(() => {
    if (!connected) return;
    let asked: ReturnType<typeof current>;
    let opened: Stream;
    let retry: number | undefined;
    let isGone = false;

    /** Tells a new socket what changed while it opened, and takes an episode back to where it was. */
    function catchUp() {
      const { speed, extras } = current();
      if (speed !== asked.speed) opened.send({ type: "pace", speed: speed ?? null });
      if (extras.join() !== asked.extras.join()) sendExtras();
      const { step } = reached.current;
      if (view === "episode" && reached.current.viewKey === viewKey && step > 0)
        opened.send({ type: "seek", move: step });
    }

    function open() {
      opened = stream.current = connect(
        runId,
        { view, checkpoint, episode, seed, fps, facts: false },
        {
          current: () => (asked = current()),
          onFrame: (frame) => {
            if (isGone) setError(null);
            isGone = false;
            reached.current = { viewKey, step: frame.episode_step };
            frames.set(frame);
          },
          onFull: () => setError("The server has too many viewers. Waiting for a place…"),
          onGone: (reason) => {
            isGone = true;
            setError(asSentence(reason));
            // A run that goes back to a checkpoint after a crash plays its later episodes again.
            if (view === "episode") retry = setTimeout(open, RETRY_MS);
          },
          onMessage: (message, first) => {
            if (message.type !== "status") return;
            if (!isGone || message.playback_error) setError(message.playback_error);
            if (first) catchUp();
            if (!first || current().speed === undefined) setSpeed(message.speed);
          },
        },
      );
    }

    open();
    return () => {
      clearTimeout(retry);
      opened.close();
    };
  }, [runId, view, checkpoint, episode, seed, fps, viewKey, connected, frames, setSpeed]);

  const extrasKey = extras.join();
  useEffect(() => sendExtras(), [extrasKey]);

  const request = useCallback(
    (message: ViewerMessage) => {
      stream.current?.send(message);
      if (message.type === "pace") setSpeed(message.speed);
      if (message.type === "step") setSpeed(0);
      if (message.type === "seek") {
        reached.current = { viewKey, step: message.move };
        setSeeks((count) => count + 1);
      }
    },
    [viewKey, setSpeed],
  );

  /** Returns a function that withdraws the request. */
  const requestExtra = useCallback((extra: Extra) => {
    const extraRequest = { extra };
    setExtraRequests((others) => [...others, extraRequest]);
    return () => setExtraRequests((all) => all.filter((each) => each !== extraRequest));
  }, []);

  return { source, frames, speed, speedAfterHold, error, seeks, request, requestExtra };
}

export type Playback = ReturnType<typeof usePlayback>;

/** Asks for extra data with each frame, such as saliency, for as long as it is `wanted`. */
export function useExtra({ requestExtra }: Playback, extra: Extra, wanted = true): void {
  useEffect(() => (wanted ? requestExtra(extra) : undefined), [requestExtra, extra, wanted]);
}
