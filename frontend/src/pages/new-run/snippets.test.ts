import { expect, test } from "vitest";
import { asCurl } from "./snippets";

test("a quote in a name cannot end the shell's quoting", () => {
  expect(asCurl({ name: "it's $(me)" }, "http://localhost/api/runs")).toContain(
    `-d '{"name":"it'\\''s $(me)"}'`,
  );
});
