import { useQuery } from "@tanstack/react-query";
import { systemQuery } from "@/shared/api/system";
import { formatBytes, formatPercent, plural } from "@/shared/lib/format";
import { Meter } from "@/shared/ui/Meter";
import styles from "./Runs.module.css";

export function SystemStatus() {
  const { data: system } = useQuery(systemQuery);
  if (!system) return null;
  const { cpu_percent, cores, memory_used_bytes, memory_bytes, disk_free_bytes, gpus, running, queued } =
    system;
  return (
    <ul className={`small figures ${styles.machine}`} aria-label="This machine">
      <li>
        <b>CPU</b> <Meter label="CPU" share={cpu_percent / 100} /> {formatPercent(cpu_percent / 100)} of{" "}
        {plural(cores, "core")}
      </li>
      <li>
        <b>Memory</b> <Meter label="Memory" share={memory_used_bytes / memory_bytes} />
        {formatBytes(memory_used_bytes)} of {formatBytes(memory_bytes)}
      </li>
      {disk_free_bytes !== null && (
        <li>
          <b>Disk</b> {formatBytes(disk_free_bytes)} free
        </li>
      )}
      {gpus.length === 0 && (
        <li>
          <b>GPU</b> {system.gpu_problem ? `not used. ${system.gpu_problem}` : "none"}
        </li>
      )}
      {gpus.map((gpu, index) => (
        <li key={index}>
          <b>{gpu.name}</b>
          {gpu.busy_percent !== null && (
            <>
              {" "}
              <Meter label={gpu.device} share={gpu.busy_percent / 100} />{" "}
              {formatPercent(gpu.busy_percent / 100)},
            </>
          )}{" "}
          {gpu.memory_used_bytes !== null && `${formatBytes(gpu.memory_used_bytes)} of `}
          {formatBytes(gpu.memory_bytes)}
        </li>
      ))}
      <li>
        <b>Queue</b> {running} running, {queued} waiting
      </li>
    </ul>
  );
}
