import { useMutation } from "@tanstack/react-query";
import { api, body } from "@/api/client";
import { ApiError } from "@/api/errors";
import { useNewRun } from "@/api/runs";

export const useImport = () =>
  useNewRun(({ file, env }: { file: File; env: string }) =>
    body(
      api.POST("/api/imports", {
        params: { query: { env: env || undefined } },
        body: { file: file.name },
        bodySerializer: () => {
          const form = new FormData();
          form.set("file", file);
          return form;
        },
      }),
    ),
  );

/** For a file that takes a while to make and may be refused, neither of which a plain link can show. */
export const useDownload = () =>
  useMutation({
    mutationFn: async (url: URL) => {
      const response = await fetch(url);
      if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => undefined));
      const link = document.createElement("a");
      link.href = URL.createObjectURL(await response.blob());
      link.download = /filename="(.+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "";
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    },
    meta: { showsOwnErrors: true },
  });
