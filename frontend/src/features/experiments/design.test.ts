import { expect, test } from "vitest";
import { parse } from "yaml";
import { toDesign, toYaml, type Design } from "./design";

const design: Design = {
  name: "no: really",
  base: { env: "CartPole-v1", "optimizer.kind": "sgd" },
  variants: [{ label: "64", edits: { "network.hidden": [64] } }],
  grid: [
    { path: "optimizer.lr", values: "1e-3, 0.1" },
    { path: "", values: "" },
  ],
  seeds: "3",
  claims: [],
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

test.each([
  [{ path: "total_steps", values: "2,500" }, "total_steps: 2,500"],
  [{ path: "", values: "0.1, 0.2" }, '"": [0.1, 0.2]'],
  [{ path: "gamma", values: "0.9]" }, 'gamma: "[0.9]]"'],
])("the row %j reaches the server for it to judge", (row, line) => {
  expect(toYaml({ ...design, grid: [row] })).toContain(line);
});

test("a request comes back from the form as it went in", () => {
  const request = {
    name: "1e-3",
    base: { env: "FrozenLake-v1", env_kwargs: { answer: "no" }, optimizer: { lr: 1e-8 } },
    variants: { 64: { network: { hidden: [64] } }, 8: {} },
    grid: { "env_kwargs.mode": ["on", true, null], "network.hidden": [[1, 2], [3]] },
    seeds: [7],
    claims: [{ question: "Is it?", variant: "64", against: "8" }],
  };
  const shown = toDesign(request, ["64 · gamma=1", "8 · gamma=1"]);
  expect(shown.variants.map(({ label }) => label)).toEqual(["64", "8"]);
  expect(parse(toYaml(shown), { version: "1.1" })).toEqual(request);
});
