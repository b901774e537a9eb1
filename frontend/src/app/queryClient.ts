import { MutationCache, QueryClient } from "@tanstack/react-query";
import { ApiError } from "@/shared/api/errors";
import { showToast } from "@/shared/ui/Toast";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is often on localhost, so requests must not pause while the browser is offline.
    queries: {
      networkMode: "always",
      gcTime: 30_000,
      retry: (failures, error) => failures < 1 && !(error instanceof ApiError),
    },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError: (error, _variables, _result, mutation) => {
      if (!mutation.meta?.showsOwnErrors) showToast(error.message);
    },
  }),
});
