import { expect, test } from "vitest";
import { parseValue, showValue, toRequest, withEdit } from "./edits";

test.each([
  ["1e-4", 0.0001],
  ["100,000", 100_000],
  ["100_000", 100_000],
  ["[64, 64]", [64, 64]],
  ["{is_slippery: false}", { is_slippery: false }],
  ["auto", "auto"],
  ["0,5", "0,5"],
  ["[64,", "[64,"],
  ["1e999", "1e999"],
])("typing %s gives %j", (text, value) => expect(parseValue(text)).toEqual(value));

test("a shown value reads back the same", () => {
  for (const value of [1e-8, [{ channels: 32, pool: "none" }], {}]) {
    expect(parseValue(showValue(value))).toEqual(value);
  }
});

test("edits become a nested request", () => {
  expect(toRequest({ seed: 1, "optimizer.lr": 0.1, "optimizer.kind": "sgd", max_grad_norm: null })).toEqual({
    seed: 1,
    optimizer: { lr: 0.1, kind: "sgd" },
    max_grad_norm: null,
  });
});

test("another kind drops the edits of its own section only", () => {
  const edits = { "target.every": 10, "replay.capacity": 5 };
  expect(withEdit(edits, "target.kind", "soft")).toEqual({ "target.kind": "soft", "replay.capacity": 5 });
});
