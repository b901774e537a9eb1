import { expect, test } from "vitest";
import { valueIn } from "./edits";
import { editsForKind, groupsOf, type JsonSchema } from "./fields";

const schema: JsonSchema = {
  $defs: {
    Hard: { properties: { kind: { const: "hard" }, every: { type: "integer" }, delay: { type: "integer" } } },
    Soft: { properties: { kind: { const: "soft" }, tau: { type: "number" }, delay: { type: "integer" } } },
    Atari: { properties: { clip_rewards: { type: "boolean" } } },
  },
  properties: {
    env: { type: "string" },
    max_grad_norm: { anyOf: [{ type: "number" }, { type: "null" }] },
    target: { oneOf: [{ $ref: "#/$defs/Hard" }, { $ref: "#/$defs/Soft" }] },
    atari: { anyOf: [{ $ref: "#/$defs/Atari" }, { type: "null" }] },
  },
};

const fieldsFor = (config: object) =>
  groupsOf(schema, (path) => valueIn(config, path)).flatMap(({ fields }) => fields);

test("a section shows the fields of its kind, and a null section is left out", () => {
  expect(fieldsFor({ target: { kind: "soft" }, atari: null })).toMatchObject([
    { path: "max_grad_norm", nullable: true },
    { path: "target.kind", control: "choice", options: ["hard", "soft"] },
    { path: "target.tau", control: "text" },
    { path: "target.delay" },
  ]);
});

test("an optional section is shown when the config has it", () => {
  expect(fieldsFor({ atari: {} }).at(-1)).toMatchObject({ path: "atari.clip_rewards", control: "switch" });
});

test("another kind keeps the edits that it has a field for", () => {
  const kept = { "target.kind": "soft", "target.delay": "5", "replay.capacity": "7" };
  expect(editsForKind(schema, { ...kept, "target.every": "10" }, "target.kind", "soft")).toEqual(kept);
});
