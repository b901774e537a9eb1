import { sum } from "lodash-es";
import { expect, test } from "vitest";
import { binQuantiles, bulkOf, massesOf, padded } from "./distributions";

const quantiles = (...values: number[]) =>
  massesOf({ values, probabilities: values.map(() => 1 / values.length) });

test.each([
  { values: [9, 1, 2, 4, 4.5, 3.5], mean: 4 },
  { values: [3, 3, 3, 3], mean: 3 },
  { values: [0.123], mean: 0.123 },
])("binning keeps the mass and the mean of $values", ({ values, mean }) => {
  // Bins of width 0.25, the first of them centred on −9.875.
  const bins = binQuantiles(quantiles(...values), [-10, 20], 120);
  expect(sum(bins)).toBeCloseTo(1, 4);
  expect(sum(bins.map((mass, bin) => mass * (-9.875 + bin / 4)))).toBeCloseTo(mean, 3);
});

test("two clusters of quantiles stay apart", () => {
  const bins = binQuantiles(quantiles(0, 0, 0, 1, 1, 1), [-0.5, 1.5], 100);
  expect(bins[50]).toBe(0);
  expect(sum(bins.slice(0, 50))).toBeCloseTo(0.5, 4);
});

test("the bulk covers every distribution, and leaves out thin tails", () => {
  const atoms = (...probabilities: number[]) => massesOf({ values: [-10, -5, 0, 5, 10], probabilities });
  expect(bulkOf([atoms(0.001, 0.5, 0.498, 0, 0.001), atoms(0, 0, 0.9, 0.1, 0)])).toEqual([-5, 5]);
});

test("a diverged network has no bulk, and a single return still gets a range", () => {
  expect(bulkOf([massesOf({ values: [0, 1], probabilities: [null, null] })])).toBeNull();
  expect(padded([0, 0], 0.1)).toEqual([-0.5, 0.5]);
});
