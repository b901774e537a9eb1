import ReconnectingWebSocket from "partysocket/ws";
import type { Extra, ServerMessage, ViewerMessage } from "@/shared/api/types";
import { appUrl } from "@/shared/api/urls";
import { unpackFrame, type Frame } from "./frame";

const RUN_GONE = 4404;
const TOKEN_REVOKED = 4401;
const TOO_MANY_VIEWERS = 4429;

interface StreamOptions {
  view: "play" | "train" | "episode" | "none";
  checkpoint?: number;
  episode?: number;
  seed?: number;
  speed?: number;
  extras?: Extra[];
  fps?: number;
  facts?: boolean;
  episodes?: boolean;
}

interface StreamHandlers {
  /** `first` marks the message that opens each connection. */
  onMessage: (message: ServerMessage, first: boolean) => void;
  /** Options that are read again on each reconnect. */
  current?: () => Partial<StreamOptions>;
  onFrame?: (frame: Frame) => void;
  onFull?: () => void;
  onGone?: (reason: string) => void;
}

export interface Stream {
  send: (message: ViewerMessage) => void;
  close: () => void;
}

/** Follow a run's websocket, reconnecting until it is closed or the run is gone. */
export function connect(runId: number, options: StreamOptions, handlers: StreamHandlers): Stream {
  const url = () =>
    appUrl(`api/runs/${runId}/stream`, { ...options, ...handlers.current?.() }).href.replace(/^http/, "ws");
  const socket = new ReconnectingWebSocket(url, [], {
    minReconnectionDelay: 500,
    maxReconnectionDelay: 3000,
    connectionTimeout: 15_000,
    maxEnqueuedMessages: 0,
  });
  let first = true;

  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data !== "string") return handlers.onFrame?.(unpackFrame(data));
    handlers.onMessage(JSON.parse(data) as ServerMessage, first);
    first = false;
  };
  socket.onclose = ({ code, reason }) => {
    first = true;
    if (code === TOO_MANY_VIEWERS) handlers.onFull?.();
    if (code === RUN_GONE || code === TOKEN_REVOKED) {
      socket.close();
      handlers.onGone?.(reason);
    }
  };

  return {
    send: (message) => {
      if (socket.readyState === socket.OPEN) socket.send(JSON.stringify(message));
    },
    close: () => {
      socket.onmessage = socket.onclose = null;
      // Browsers log a warning for a socket closed during its handshake, so let that end first.
      // A socket with no URL has not connected yet. Close it now, or the server would start a rollout for it.
      const inHandshake = socket.readyState === socket.CONNECTING && socket.url !== "";
      if (inHandshake) socket.onopen = socket.onerror = () => socket.close();
      else socket.close();
    },
  };
}
