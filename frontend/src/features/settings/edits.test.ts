import { expect, test } from "vitest";
import { showValue, toEdits, toRequest } from "./edits";

test("text that the server would take for false is shown in quotes", () => {
  expect(showValue({ answer: "no", is_slippery: false })).toBe('{answer: "no", is_slippery: false}');
});

test("edits become a nested request", () => {
  expect(toRequest({ seed: 1, "optimizer.lr": 0.1, "optimizer.kind": "sgd", max_grad_norm: null })).toEqual({
    seed: 1,
    optimizer: { lr: 0.1, kind: "sgd" },
    max_grad_norm: null,
  });
});

test("a request becomes edits, with env_kwargs as the one field that it is", () => {
  const request = { env_kwargs: { length: 3 }, network: { hidden: [8] }, atari: null };
  expect(toEdits(request)).toEqual({ env_kwargs: { length: 3 }, "network.hidden": [8], atari: null });
});

test("a part's settings are edited one by one, and a custom loss becomes a section", () => {
  const request = {
    loss: { kind: "custom", name: "mine", kwargs: { weights: { a: 1 } } },
    env_kwargs: { a: 1 },
  };
  const edits = {
    "loss.name": "mine",
    "loss.kwargs.weights": { a: 1 },
    loss: "custom",
    env_kwargs: { a: 1 },
  };
  expect(toEdits(request)).toEqual(edits);
  expect(toRequest(edits)).toEqual(request);
});
