import { useMutation } from "@tanstack/react-query";
import { useLocation } from "wouter";
import { atom } from "nanostores";
import { findEpisode } from "@/shared/api/episodes";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";

/** Set anew by each request for an episode, since asking for the same one again does not change the URL. */
export const episodeRequest = atom<{ index?: number }>({});

/** Puts a training episode on its run's stage, from any page. */
export function useReplayEpisode(runId: number) {
  const [path, navigate] = useLocation();
  const [{ episode }] = useUrlState({ episode: "" });

  function play(index: number) {
    episodeRequest.set({ index });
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
