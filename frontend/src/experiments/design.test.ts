import { expect, test } from "vitest";
import { parse } from "yaml";
import { toYaml, type Design } from "./design";

const design: Design = {
  name: "no: really",
  base: { env: "CartPole-v1", "optimizer.kind": "sgd" },
  variants: [{ label: "64", edits: { "network.hidden": [64] } }],
  grid: [
    { path: "optimizer.lr", values: "1e-3, 0.1" },
    { path: "", values: "" },
  ],
  seeds: "3",
};

test("the form's design is written as the server reads it", () => {
  expect(parse(toYaml(design))).toEqual({
    name: "no: really",
    base: { env: "CartPole-v1", optimizer: { kind: "sgd" } },
    variants: { "64": { network: { hidden: [64] } } },
    grid: { "optimizer.lr": [0.001, 0.1] },
    seeds: 3,
  });
  expect(toYaml({ ...design, seeds: "4, 9" })).toContain("seeds: [4, 9]");
});

test("two variants of one name do not silently become one", () => {
  expect(() => void parse(toYaml({ ...design, variants: [...design.variants, ...design.variants] }))).toThrow(
    /unique/,
  );
});
