import { expect, test } from "vitest";
import { toCsv } from "./csv";

test("a label stays text in a spreadsheet, and a negative number stays a number", () => {
  const rows = [
    { variant: "=1+1", mean: -2.5 },
    { variant: 'a, "b"', mean: null },
  ];
  expect(toCsv(rows)).toBe(`variant,mean\n'=1+1,-2.5\n"a, ""b""",\n`);
});
