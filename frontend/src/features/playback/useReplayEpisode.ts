import { useMutation } from "@tanstack/react-query";
import { useLocation } from "wouter";
import { findEpisode } from "@/shared/api/episodes";
import { createStore } from "@/shared/lib/store";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";

/** The episode that was last asked for. The address cannot tell that one was asked for again. */
export const askedEpisode = createStore<number | undefined>(undefined);

/** Puts a training episode on its run's stage, from any page. */
export function useReplayEpisode(runId: number) {
  const [path, navigate] = useLocation();
  const [{ episode }] = useUrlState({ episode: "" });

  function play(index: number) {
    askedEpisode.set(index);
    const page = `/runs/${runId}`;
    const query = new URLSearchParams(path === page ? location.search : "");
    for (const key of ["watch", "seed"]) query.delete(key);
    query.set("episode", String(index));
    navigate(`${page}?${query}`, { replace: path === page });
    scrollTo({ top: 0 });
  }

  const { mutate } = useMutation({
    mutationFn: ({ step, value }: { step: number; value?: number }) =>
      findEpisode(runId, { step, score: value }),
    onSuccess: ({ index }) => play(index),
  });
  return { index: wholeNumber(episode), play, find: mutate };
}
