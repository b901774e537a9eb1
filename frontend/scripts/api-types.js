// Writes the API's types from the server's OpenAPI spec. With --check, fails when they are out of date.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString, COMMENT_HEADER } from "openapi-typescript";

const target = new URL("../src/shared/api/schema.d.ts", import.meta.url);
const spec = execFileSync(process.env.PYTHON ?? "python", ["-m", "qscope.api.spec"], { encoding: "utf8" });
const types = COMMENT_HEADER + astToString(await openapiTS(JSON.parse(spec), { defaultNonNullable: false }));

if (!process.argv.includes("--check")) {
  writeFileSync(target, types);
} else if (readFileSync(target, "utf8") !== types) {
  console.error("The API has changed: run `npm run types` in frontend/.");
  process.exitCode = 1;
}
