import { expect, test } from "vitest";
import { problemsByRow, wrapperRows } from "./wrappers";

test("a refusal goes to the row that it names, and row 10 is not row 1", () => {
  const [name, raised] = [
    { field: "wrappers.0.name", cause: "unknown" },
    { field: "wrappers.10", cause: "raised" },
  ];
  const { ofRows, ofList } = problemsByRow([name, raised, { field: "env", cause: "no" }], 11);
  expect([ofRows[0], ofRows[1], ofRows[10], ofList]).toEqual([name, undefined, raised, undefined]);
});

test("a bare name is a row, and what is no list has none", () => {
  expect([wrapperRows(["ClipReward"]), wrapperRows(null)]).toEqual([[{ name: "ClipReward" }], []]);
});
