import { useEffect, useRef, useState } from "react";
import type { ViewerMessage } from "@/api/types";
import { createStore } from "@/lib/store";
import { connect, type Stream } from "@/stream/connect";
import type { Frame } from "@/stream/frame";

export interface Source {
  view: "play" | "train";
  /** Left out, an active run plays its newest weights and a finished one its best. */
  checkpoint?: number;
  fps?: number;
}

/** A run's frames, received only while `seen`. */
export function usePlayback(runId: number, { view, checkpoint, fps }: Source, seen: boolean) {
  const [frames] = useState(() => createStore<Frame | null>(null));
  const [speed, setSpeed] = useState<number | null>(null);
  const [error, setError] = useState<string | null>(null);
  const stream = useRef<Stream>(null);
  // The server forgets a pace when its socket closes, so scrolling away must not close it.
  const connected = seen || speed !== null;

  useEffect(() => {
    if (!connected) return;
    stream.current = connect(
      runId,
      { view, checkpoint, fps, facts: false },
      {
        onFrame: frames.set,
        onFull: () => setError("The server has too many viewers. Waiting for a place…"),
        onMessage: (message) => {
          if (message.type !== "status") return;
          setSpeed(message.speed);
          setError(message.playback_error);
        },
      },
    );
    return stream.current.close;
  }, [runId, view, checkpoint, fps, connected, frames]);

  function request(message: ViewerMessage) {
    stream.current?.send(message);
    setSpeed(message.type === "pace" ? message.speed : 0);
  }
  return { frames, speed, error, request };
}

export type Playback = ReturnType<typeof usePlayback>;
