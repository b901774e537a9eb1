import { useMutation, type UseMutateFunction, type UseMutationOptions } from "@tanstack/react-query";
import { useRef } from "react";
import { useLocation } from "wouter";

/**
 * A mutation that ignores further calls while its request is under way. Disabling a button on `isPending`
 * is not enough, since the second click of a double click can come before React has rendered that.
 */
export function useSingleMutation<Data, Variables = void>(
  options: UseMutationOptions<Data, Error, Variables>,
) {
  const mutation = useMutation(options);
  const isInProgress = useRef(false);
  const mutate: UseMutateFunction<Data, Error, Variables> = (...request) => {
    if (isInProgress.current) return;
    isInProgress.current = true;
    const release = () => (isInProgress.current = false);
    mutation.mutateAsync(...request).then(release, release);
  };
  return { ...mutation, mutate };
}

/** Opens the page of whatever a request creates, unless the user has navigated away meanwhile. */
export function useNavigateOnSuccess() {
  const [, navigate] = useLocation();
  return async <Created>(
    request: Promise<Created>,
    pageOf: (created: Created) => string,
  ): Promise<Created> => {
    const askedFrom = location.pathname;
    const created = await request;
    if (location.pathname === askedFrom) navigate(pageOf(created));
    return created;
  };
}
