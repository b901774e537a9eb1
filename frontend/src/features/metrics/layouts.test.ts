import { expect, test, vi } from "vitest";
import type { Series } from "@/shared/api/types";
import { layoutsOf } from "./layouts";

// The real module reads the browser's theme as it loads.
vi.mock("@/shared/lib/theme", () => ({ seriesColor: (index: number) => `--series-${index}` }));

const metric = (name: string) => ({ name, title: name.split(".")[0]!, unit: "", help: "" });
const series = (...mean: number[]) => ({ step: [...mean.keys()], mean }) as Series;

test("an info key has one chart, whose lines average its last and its mean value over episodes", () => {
  const layouts = layoutsOf(["info/won.mean", "info/won"].map(metric), []);
  expect(layouts.map(({ names }) => names)).toEqual([["info/won", "info/won.mean"]]);
  const lines = layouts[0]!.traces([series(0, 1), series(0.25, 0.25)]).filter(({ label }) => label);
  expect(lines.map(({ label, series }) => [label, series.mean.at(-1)])).toEqual([
    ["last", 0.5],
    ["mean", 0.25],
  ]);
});
