import { sum } from "lodash-es";
import { STATUSES } from "@/shared/api/runStatus";
import type { ExperimentHeading, Status } from "@/shared/api/types";
import { formatDuration, plural } from "@/shared/lib/format";

export const countOf = ({ statuses }: ExperimentHeading, ...wanted: Status[]) =>
  sum(wanted.map((status) => statuses[status] ?? 0));

export function sizeOf({ variants, seeds, search }: ExperimentHeading) {
  if (!search) return `${plural(variants.length, "variant")} × ${plural(seeds.length, "seed")}`;
  const isTimed = search.minutes !== null && search.status !== "finished";
  const trials = search.status === "finished" ? search.started : search.trials;
  const budget = isTimed ? formatDuration(60 * search.minutes!) : plural(trials, "trial");
  return `A search of ${budget}, then ${plural(2 * seeds.length, "run")} on fresh seeds`;
}

/** The share that has ended. A search makes its runs as it goes, so it counts those still to come. */
export function shareDone(experiment: ExperimentHeading) {
  const { search, seeds } = experiment;
  const [ended, made] = [
    countOf(experiment, "completed", "stopped", "failed"),
    countOf(experiment, ...STATUSES),
  ];
  if (!search || search.status === "finished") return ended / made;
  const inTime = search.minutes ? (search.started * 60 * search.minutes) / search.seconds : Infinity;
  const toCome = Math.max(0, Math.min(search.trials, inTime) - search.started);
  return ended / (made + toCome + 2 * seeds.length);
}
