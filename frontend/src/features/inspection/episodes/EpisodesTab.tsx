import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { ViewHeader } from "@/features/inspection/ViewHeader";
import { SCORE } from "@/features/metrics/layouts";
import { RunChart } from "@/features/metrics/RunChart";
import type { RunViewProps } from "@/features/playback/subjects";
import { useReplayEpisode } from "@/features/playback/useReplayEpisode";
import { episodesQuery } from "@/shared/api/episodes";
import type { Run } from "@/shared/api/types";
import { hasAgent, hasReplays, noCheckpoints } from "@/shared/api/watched";
import { formatCount, formatValue } from "@/shared/lib/format";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import { IconButton } from "@/shared/ui/Button";
import { Empty, Pending } from "@/shared/ui/Notice";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { Pager, Table } from "@/shared/ui/Table";
import styles from "./episodes.module.css";

const LIMIT = 10;
const ORDERS = [
  { value: "newest", label: "Newest", sort: "index", order: "desc" },
  { value: "oldest", label: "Oldest", sort: "index", order: "asc" },
  { value: "best", label: "Best", sort: "return", order: "desc" },
  { value: "worst", label: "Worst", sort: "return", order: "asc" },
  { value: "longest", label: "Longest", sort: "length", order: "desc" },
] as const;

function aboutReplay(run: Run): string {
  if (hasReplays(run))
    return "Click a dot to replay that very episode. Drag across the chart to zoom in on more.";
  if (!hasAgent(run)) return `These cannot be replayed: ${noCheckpoints(run)}`;
  return run.config.atari
    ? "These cannot be replayed, as the server does not repeat the loop's Atari wrappers."
    : "These cannot be replayed, as qscope cannot see how the episodes of this vector environment begin.";
}

export function EpisodesTab({ run, playback }: RunViewProps) {
  const replay = useReplayEpisode(run.id);
  const [address, update] = useUrlState({ first: "newest", skip: "0" });
  const { value, sort, order } = ORDERS.find((each) => each.value === address.first) ?? ORDERS[0];
  const offset = wholeNumber(address.skip) ?? 0;
  const { data: page, error } = useQuery({
    ...episodesQuery(run.id, { sort, order, offset, limit: LIMIT }),
    refetchInterval: run.status === "running" && 3000,
  });
  if (!page) return <Pending error={error} />;
  if (page.total === 0)
    return (
      <Empty>
        Each training episode {hasReplays(run) ? "can be replayed" : "is listed"} here, once it has ended.
      </Empty>
    );
  return (
    <div className="stack">
      <ViewHeader title="What happened in training?">
        <RadioGroup
          label="Order"
          options={ORDERS}
          value={value}
          onChange={(first) => update({ first, skip: "0" })}
        />
      </ViewHeader>
      <div className={styles.columns}>
        <div>
          <div className={`card ${styles.chart}`}>
            <RunChart run={run} layout={SCORE} />
          </div>
          <p className="muted small">{aboutReplay(run)}</p>
        </div>
        <div>
          <Table
            label="Episodes"
            head={
              <>
                <th>Episode</th>
                <th data-numeric>Ended at step</th>
                <th data-numeric>Score</th>
                <th data-numeric>Length</th>
                <th>
                  <span className="visually-hidden">Actions</span>
                </th>
              </>
            }
          >
            {page.items.map(({ index, step, length, return: score }) => (
              <tr key={index}>
                <td className="figures">{formatCount(index)}</td>
                <td data-numeric>{formatCount(step)}</td>
                <td data-numeric>
                  <b>{formatValue(score)}</b>
                </td>
                <td data-numeric>{formatCount(length)}</td>
                <td data-numeric>
                  {hasReplays(run) && (
                    <IconButton
                      icon={Play}
                      label={`Replay episode ${index}`}
                      aria-pressed={index === playback.source.episode}
                      onClick={() => replay.play(index)}
                    />
                  )}
                </td>
              </tr>
            ))}
          </Table>
          <Pager
            offset={offset}
            limit={LIMIT}
            total={page.total}
            onChange={(skip) => update({ skip: String(skip) })}
          />
        </div>
      </div>
    </div>
  );
}
