import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useDebounce } from "use-debounce";
import { FIRST_DESIGN, toDesign, toYaml, type Design } from "@/features/experiments/design";
import { DesignForm } from "@/features/experiments/DesignForm";
import styles from "@/features/experiments/Experiments.module.css";
import { useDraft } from "@/features/settings/useDraft";
import { problemsOf } from "@/shared/api/errors";
import { experimentPreviewQuery, useStartExperiment } from "@/shared/api/experiments";
import { useCanControl } from "@/shared/api/system";
import { formatBytes, formatCount } from "@/shared/lib/format";
import { useUrlState } from "@/shared/lib/useUrlState";
import page from "@/shared/styles/formPage.module.css";
import { Button } from "@/shared/ui/Button";
import { DescriptionList } from "@/shared/ui/DescriptionList";
import { ErrorPage } from "@/shared/ui/ErrorPage";
import { FormField } from "@/shared/ui/FormField";
import { Notice, Pending, Problems } from "@/shared/ui/Notice";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { Section } from "@/shared/ui/Section";
import { Snippet } from "@/shared/ui/Snippet";

/** `typed` is YAML that was edited last. The form then shows what the server read in it. */
interface Draft {
  design: Design;
  typed?: string;
}

const WAYS = [
  { value: "form", label: "Form" },
  { value: "yaml", label: "YAML" },
];

function YamlEditor({ text, onChange }: { text: string; onChange: (text: string) => void }) {
  return (
    <Section title="As a file">
      <textarea
        className={styles.yaml}
        aria-label="YAML"
        rows={20}
        spellCheck={false}
        value={text}
        onChange={(event) => onChange(event.target.value)}
      />
      <FormField label="Or open one">
        <input
          type="file"
          accept=".yaml,.yml,.json"
          onChange={(event) => void event.target.files?.[0]?.text().then(onChange)}
        />
      </FormField>
    </Section>
  );
}

function NewExperimentForm() {
  const [{ as }, choose] = useUrlState({ as: "form" });
  const [{ design, typed }, setDraft] = useDraft<Draft>({ design: FIRST_DESIGN });
  const yaml = typed ?? toYaml(design);
  const [settled] = useDebounce(yaml, 300);
  const { data: preview, error, isPlaceholderData } = useQuery(experimentPreviewQuery(settled));
  const start = useStartExperiment();
  const isSearch = Boolean(preview?.request.search);

  function renderForm() {
    const isRead = settled === yaml && !isPlaceholderData;
    const shown =
      typed === undefined ? design : isRead && preview && toDesign(preview.request, preview.variants);
    if (shown)
      return <DesignForm design={shown} change={(part) => setDraft({ design: { ...shown, ...part } })} />;
    if (!isRead || !error) return <Pending error={null} />;
    return (
      <>
        <Notice tone="warning">The form can show your YAML once its problems are fixed.</Notice>
        <div className="row">
          <Button onClick={() => choose({ as: "yaml" })}>Back to the YAML</Button>
          <Button onClick={() => setDraft({ design })}>Discard the YAML</Button>
        </div>
      </>
    );
  }

  return (
    <div className={page.page}>
      <title>New experiment · qscope</title>
      <h1>New experiment</h1>
      <div className="stack">
        <div className="row">
          <RadioGroup label="Written as" options={WAYS} value={as} onChange={(way) => choose({ as: way })} />
        </div>
        {as === "yaml" ? (
          <YamlEditor text={yaml} onChange={(text) => setDraft({ design, typed: text })} />
        ) : (
          renderForm()
        )}
      </div>
      <aside className={`card padded stack ${page.launch}`} aria-label="Launch">
        <div>
          <h2>What will run</h2>
          <p className="muted">
            {isSearch
              ? "At most: this counts every trial in full, and the runs on fresh seeds."
              : "Seed by seed, one run to a core, so that a first comparison appears early."}
          </p>
        </div>
        {preview && (
          <DescriptionList
            items={{
              ...(!isSearch && { Variants: formatCount(preview.variants.length) }),
              Runs: formatCount(preview.runs),
              Steps: formatCount(preview.steps),
              Disk: formatBytes(preview.disk_bytes),
            }}
          />
        )}
        <Problems problems={problemsOf((start.variables === yaml ? start.error : null) ?? error)} />
        <Button tone="primary" icon={Play} disabled={start.isPending} onClick={() => start.mutate(yaml)}>
          Start
        </Button>
        {as !== "yaml" && <Snippet label="Request" text={yaml} />}
      </aside>
    </div>
  );
}

export function NewExperimentPage() {
  return useCanControl() ? (
    <NewExperimentForm />
  ) : (
    <ErrorPage title="Watching only">This link cannot start experiments.</ErrorPage>
  );
}
