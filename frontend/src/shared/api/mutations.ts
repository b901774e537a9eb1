import { useMutation, type UseMutateFunction, type UseMutationOptions } from "@tanstack/react-query";
import { useRef } from "react";
import { useLocation } from "wouter";

/**
 * A mutation that ignores further calls while its request is under way. Disabling a button on `isPending`
 * is not enough, since the second click of a double click can come before React has rendered that.
 */
export function useSingleMutation<Answer, Given = void>(options: UseMutationOptions<Answer, Error, Given>) {
  const mutation = useMutation(options);
  const isUnderWay = useRef(false);
  const mutate: UseMutateFunction<Answer, Error, Given> = (...request) => {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    const release = () => (isUnderWay.current = false);
    mutation.mutateAsync(...request).then(release, release);
  };
  return { ...mutation, mutate };
}

/** Opens the page of what a request makes, unless the user has gone to another page meanwhile. */
export function useOpenWhenMade() {
  const [, navigate] = useLocation();
  return async <Made>(request: Promise<Made>, pageOf: (made: Made) => string): Promise<Made> => {
    const askedFrom = location.pathname;
    const made = await request;
    if (location.pathname === askedFrom) navigate(pageOf(made));
    return made;
  };
}
