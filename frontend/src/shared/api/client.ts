import createClient from "openapi-fetch";
import { ApiError } from "./errors";
import type { paths } from "./schema";
import { appUrl } from "./urls";

export const api = createClient<paths>({ baseUrl: appUrl("").href, headers: { Prefer: "quiet" } });

api.use({
  onError: () => new Error("The server cannot be reached."),
  // A view that does not apply is a 409, which browsers log as an error. With `Prefer: quiet` the server
  // sends it as a 200, and the status is restored here.
  onResponse: ({ response }) =>
    response.headers.has("Preference-Applied") ? new Response(response.body, { status: 409 }) : undefined,
});

/** The body of a successful response. Any other response throws an `ApiError`. */
export async function body<T>(
  request: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await request;
  if (!response.ok) throw new ApiError(response.status, error);
  return data as T;
}
