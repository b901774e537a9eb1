import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useThrottledCallback } from "use-debounce";
import type { RunViewProps } from "@/features/playback/subjects";
import { useSampledFrame } from "@/features/playback/useFrames";
import { episodeRequest } from "@/features/playback/useReplayEpisode";
import { episodeQuery, traceQuery } from "@/shared/api/episodes";
import { ApiError } from "@/shared/api/errors";
import { formatCount, formatValue } from "@/shared/lib/format";
import { Notice } from "@/shared/ui/Notice";
import styles from "./episodes.module.css";
import { Timeline } from "./Timeline";

const SEEK_MS = 120;
const RETRY_MS = 2000;

/** Worth a retry: the server was down, or the run was rewound and has yet to reach this episode again. */
const isTransient = (error: Error | null) =>
  error !== null && (!(error instanceof ApiError) || error.status === 404);

export function SeekBar({ run, index, playback }: RunViewProps & { index: number }) {
  const { request, speed, speedAfterHold } = playback;
  const refetchInterval = ({ state }: { state: { error: Error | null } }) =>
    !playback.error && isTransient(state.error) && RETRY_MS;
  const { data: episode, error } = useQuery({ ...episodeQuery(run.id, index), refetchInterval });
  const trace = useQuery({
    ...traceQuery(run.id, index, playback.source.checkpoint),
    enabled: episode !== undefined,
    refetchInterval,
  });
  const frame = useSampledFrame(playback.frames);
  const seek = useThrottledCallback((move: number) => request({ type: "seek", move }), SEEK_MS);
  // The thumb stays where it was dropped until playback has got there.
  const [seekingTo, setSeekingTo] = useState<number>();
  const step = frame?.episode_step ?? 0;
  const overshoot = 30 * (speed ?? 1); // playback goes on between sampled frames
  if (seekingTo !== undefined && step >= seekingTo && step <= seekingTo + overshoot) setSeekingTo(undefined);

  useEffect(
    () =>
      episodeRequest.listen((requested) => {
        if (requested.index !== index) return;
        setSeekingTo(undefined);
        request({ type: "seek", move: 0 });
        if (speed === 0) request({ type: "pace", speed: speedAfterHold });
      }),
    [index, request, speed, speedAfterHold],
  );

  // The screen says why there is no such episode.
  if (!episode) return error ? null : <p className="muted small">Finding the episode…</p>;
  return (
    <section className={styles.seek} aria-label="Episode">
      <header className="row spread small figures">
        <span className="muted">
          <b>Episode {formatCount(index)}</b> ended at step {formatCount(episode.step)} with score{" "}
          <b>{formatValue(episode.return)}</b>
        </span>
        <span className={`muted ${styles.legend}`}>
          <i className={styles.gain} />
          <i className={styles.loss} /> reward <i className={styles.explored} /> explored{" "}
          <i className={styles.value} /> max Q
        </span>
      </header>
      <div className={styles.bar}>
        {trace.data ? (
          <Timeline trace={trace.data} />
        ) : (
          <p className="muted small truncate">{trace.error?.message ?? "Marking its rewards…"}</p>
        )}
        <input
          type="range"
          aria-label="Step"
          min={1}
          max={episode.length}
          value={(seekingTo ?? step) + 1}
          onChange={({ target }) => {
            setSeekingTo(target.valueAsNumber - 1);
            seek(target.valueAsNumber - 1);
          }}
        />
      </div>
      {trace.data?.repeats === false && (
        <Notice tone="warning">
          The environment did not repeat itself: the same actions now end on {formatValue(trace.data.score)}.
        </Notice>
      )}
    </section>
  );
}
