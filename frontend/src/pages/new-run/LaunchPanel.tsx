import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { stringify } from "yaml";
import { YAML_STYLE } from "@/features/settings/edits";
import { environmentsQuery } from "@/shared/api/catalogue";
import type { Problem } from "@/shared/api/errors";
import type { ConfigRequest, Preview } from "@/shared/api/types";
import { appUrl } from "@/shared/api/urls";
import { formatBytes, formatCount } from "@/shared/lib/format";
import page from "@/shared/styles/formPage.module.css";
import { Button } from "@/shared/ui/Button";
import { DescriptionList } from "@/shared/ui/DescriptionList";
import { FormField } from "@/shared/ui/FormField";
import { Problems } from "@/shared/ui/Notice";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { Snippet } from "@/shared/ui/Snippet";
import { AgentInterface } from "./AgentInterface";
import { asCommand } from "./command";
import { asCurl } from "./snippets";

const FORMS = [
  { value: "yaml", label: "YAML" },
  { value: "cli", label: "CLI" },
  { value: "curl", label: "curl" },
] as const;

const costsOf = ({ config, parameters, memory_bytes, gpu_memory_bytes, disk_bytes }: Preview) => ({
  Steps: formatCount(config.total_steps),
  Network: `${config.network.kind}, ${formatCount(parameters)} weights`,
  Device: config.device,
  Memory: formatBytes(memory_bytes),
  ...(gpu_memory_bytes > 0 && { "GPU memory": formatBytes(gpu_memory_bytes) }),
  Disk: formatBytes(disk_bytes),
});

interface LaunchPanelProps {
  env: string;
  name: string;
  request: ConfigRequest;
  preview?: Preview;
  problems: Problem[];
  starting: boolean;
  onStart: () => void;
  onName: (name: string) => void;
}

/** What is about to start, what it will need, and the same request for a script. */
export function LaunchPanel({
  env,
  name,
  request,
  preview,
  problems,
  starting,
  onStart,
  onName,
}: LaunchPanelProps) {
  const environment = useQuery(environmentsQuery).data?.find(({ id }) => id === env);
  const [form, setForm] = useState<(typeof FORMS)[number]["value"]>("yaml");
  const written = {
    yaml: stringify(request, YAML_STYLE),
    cli: asCommand(request),
    curl: asCurl(request, appUrl("api/runs").href),
  };
  return (
    <aside className={`card padded stack ${page.launch}`} aria-label="Launch">
      <div>
        <h2>{environment?.title ?? env}</h2>
        <p className="muted">{environment?.description}</p>
      </div>
      {preview && <AgentInterface preview={preview} />}
      {preview && <DescriptionList items={costsOf(preview)} />}
      <FormField label="Name">
        <input
          value={name}
          placeholder={preview?.config.name || "Optional"}
          onChange={(event) => onName(event.target.value)}
        />
      </FormField>
      <Problems problems={problems} />
      <Button tone="primary" icon={Play} disabled={starting} onClick={onStart}>
        Start
      </Button>
      <div className="row spread">
        <span className="muted small">The same request</span>
        <RadioGroup label="Written as" options={FORMS} value={form} onChange={setForm} />
      </div>
      <Snippet label="Request" text={written[form]} />
    </aside>
  );
}
