import { sum } from "lodash-es";
import type { ExperimentHeading, Status } from "@/shared/api/types";
import { plural } from "@/shared/lib/format";

export const countOf = ({ statuses }: ExperimentHeading, ...wanted: Status[]) =>
  sum(wanted.map((status) => statuses[status] ?? 0));

export const sizeOf = ({ variants, seeds }: ExperimentHeading) =>
  `${plural(variants.length, "variant")} × ${plural(seeds.length, "seed")}`;
