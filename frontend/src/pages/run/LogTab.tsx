import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { logQuery } from "@/shared/api/runs";
import { isActive } from "@/shared/api/runStatus";
import type { LogEntry, Run } from "@/shared/api/types";
import { formatCount, formatTime } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { Pending } from "@/shared/ui/Notice";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { Pager, Table } from "@/shared/ui/Table";
import styles from "./RunPage.module.css";

const LIMIT = 50;
const TONES = { info: "muted", warning: "warning", error: "bad" } as const;
const SCOPES = [
  { value: "all", label: "Everything" },
  { value: "timeline", label: "Timeline" },
] as const;

function Entry({ entry }: { entry: LogEntry }) {
  return (
    <tr className={styles.logEntry}>
      <td className="muted small figures" data-optional>
        {formatTime(entry.time)}
      </td>
      <td data-numeric>{formatCount(entry.step)}</td>
      <td>
        <Badge tone={TONES[entry.level]}>{entry.event ?? entry.level}</Badge>
      </td>
      <td className={styles.logText}>
        <pre>{entry.text}</pre>
      </td>
    </tr>
  );
}

export function LogTab({ run }: { run: Run }) {
  const [page, setPage] = useState({ timeline: false, offset: 0, limit: LIMIT });
  const { data: log, error } = useQuery({
    ...logQuery(run.id, page),
    refetchInterval: isActive(run) && 3000,
  });
  if (!log) return <Pending error={error} />;
  return (
    <div className="stack">
      <RadioGroup
        label="Entries"
        options={SCOPES}
        value={page.timeline ? "timeline" : "all"}
        onChange={(scope) => setPage({ ...page, timeline: scope === "timeline", offset: 0 })}
      />
      <Table
        label="Log, newest first"
        head={
          <>
            <th data-optional>Time</th>
            <th data-numeric>Step</th>
            <th colSpan={2}>What happened</th>
          </>
        }
      >
        {log.items.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </Table>
      <Pager {...page} total={log.total} onChange={(offset) => setPage({ ...page, offset })} />
    </div>
  );
}
