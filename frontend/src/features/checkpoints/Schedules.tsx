import { useQuery } from "@tanstack/react-query";
import { schedulesQuery } from "@/shared/api/schedules";
import type { Run } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";

const LEVELS = { epsilon_greedy: "an ε", softmax: "a temperature", custom: "an exploration level" };

/** Where a run's schedules stand at a step, which may be far from the values that it began with. */
export function Schedules({ run, step }: { run: Run; step: number }) {
  const { data } = useQuery(schedulesQuery(run.id, step));
  const { optimizer, exploration } = run.config;
  const began = (now: number | undefined, start: number) =>
    now === undefined || now === start ? "" : ` (it began at ${formatValue(start)})`;
  return (
    <>
      a learning rate of <b>{formatValue(data?.learning_rate)}</b>
      {began(data?.learning_rate, optimizer.lr)}
      {exploration.kind === "noisy" ? (
        " and the noise that it has learned"
      ) : (
        <>
          {" "}
          and {LEVELS[exploration.kind]} of <b>{formatValue(data?.exploration)}</b>
          {began(data?.exploration, exploration.start)}
        </>
      )}
    </>
  );
}
