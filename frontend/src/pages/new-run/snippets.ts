import type { ConfigRequest } from "@/shared/api/types";
import { shellQuote } from "./command";

export const asCurl = (request: ConfigRequest, url: string) =>
  [
    `curl ${shellQuote(url)}`,
    `-H "Authorization: Bearer $QSCOPE_TOKEN"`,
    `-H 'Content-Type: application/json'`,
    `-d ${shellQuote(JSON.stringify(request))}`,
  ].join(" \\\n  ");
