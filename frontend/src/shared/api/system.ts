import { queryOptions, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { api, body } from "./client";

export const systemQuery = queryOptions({
  queryKey: ["system"],
  queryFn: () => body(api.GET("/api/system")),
  staleTime: 5000,
  retry: false,
});

/** False for the audience, who may watch and not change anything. */
export function useCanControl(): boolean {
  return useQuery({ ...systemQuery, select: (system) => !system.read_only }).data ?? false;
}

export function useSignIn() {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (token: string) => body(api.POST("/api/session", { body: { token } })),
    onSuccess: () => client.invalidateQueries(),
    meta: { showsOwnErrors: true },
  });
}

export const audienceQuery = queryOptions({
  queryKey: ["audience"],
  queryFn: () => body(api.GET("/api/audience")),
});

export function useChangeAudience() {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (change: "make" | "revoke") =>
      body(change === "make" ? api.POST("/api/audience") : api.DELETE("/api/audience")),
    onSuccess: () => client.invalidateQueries(audienceQuery),
  });
}
