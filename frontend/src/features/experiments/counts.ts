import type { ExperimentHeading, Status } from "@/shared/api/types";
import { plural } from "@/shared/lib/format";

export const countOf = ({ statuses }: ExperimentHeading, ...wanted: Status[]) =>
  wanted.reduce((sum, status) => sum + (statuses[status] ?? 0), 0);

export const sizeOf = ({ variants, seeds }: ExperimentHeading) =>
  `${plural(variants.length, "variant")} × ${plural(seeds.length, "seed")}`;
