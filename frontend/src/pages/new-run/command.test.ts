import { expect, test } from "vitest";
import { asCommand } from "./command";

const words = (request: Record<string, unknown>) => asCommand(request).replaceAll(" \\\n ", "");

test("sections become dotted settings", () => {
  expect(
    words({
      env: "ALE/Pong-v5",
      preset: "plain",
      max_grad_norm: null,
      network: { kind: "mlp", hidden: [8, 4] },
    }),
  ).toBe(
    "qscope train ALE/Pong-v5 --preset plain --set max_grad_norm=null " +
      "--set network.kind=mlp --set 'network.hidden=[8,4]'",
  );
});

test("a word that would be read as a boolean is quoted", () => {
  expect(words({ env: "E-v0", env_kwargs: { reply: "no" } })).toBe(
    `qscope train E-v0 --set 'env_kwargs.reply="no"'`,
  );
});

test("text stays text, to the shell and to YAML", () => {
  expect(words({ env: "E-v0", name: "it's $(me)", env_kwargs: { map: "4", on: "true" } })).toBe(
    `qscope train E-v0 --set 'name=it'\\''s $(me)' --set 'env_kwargs.map="4"' --set 'env_kwargs.on="true"'`,
  );
});
