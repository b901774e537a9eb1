import { saveFile } from "@/shared/lib/saveFile";
import { api, body } from "./client";
import { ApiError } from "./errors";
import { useSingleMutation } from "./mutations";
import { useNewRun } from "./runs";

/** The server drops an import whose request is aborted. */
export const useImport = (signal: AbortSignal) =>
  useNewRun(({ file, env }: { file: File; env: string }) =>
    body(
      api.POST("/api/imports", {
        signal,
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

/** Downloads through fetch, because a plain link can show neither progress nor an error. */
export const useDownload = () =>
  useSingleMutation({
    mutationFn: async (url: URL) => {
      const response = await fetch(url);
      if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => undefined));
      const name = /filename="(.+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1];
      saveFile(await response.blob(), name ?? "");
    },
    meta: { showsOwnErrors: true },
  });
