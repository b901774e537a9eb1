import { pick } from "lodash-es";
import { Undo2 } from "lucide-react";
import { useMemo, useState } from "react";
import { keepEdits, showValue, toRequest, withEdit, type Edits } from "@/features/settings/edits";
import { ENV_SETTINGS } from "@/features/settings/fields";
import { SettingsForm } from "@/features/settings/SettingsForm";
import { useDraft } from "@/features/settings/useDraft";
import { usePreview } from "@/features/settings/usePreview";
import { problemsOf } from "@/shared/api/errors";
import { useStartRun } from "@/shared/api/runs";
import { useCanControl } from "@/shared/api/system";
import { useUrlState } from "@/shared/lib/useUrlState";
import page from "@/shared/styles/formPage.module.css";
import { Button } from "@/shared/ui/Button";
import { ErrorPage } from "@/shared/ui/ErrorPage";
import { Gallery } from "./Gallery";
import { LaunchPanel } from "./LaunchPanel";
import styles from "./NewRun.module.css";
import { Presets } from "./Presets";

function NewRunForm() {
  const [{ env, preset }, choose] = useUrlState({ env: "CartPole-v1", preset: "quick" });
  const [edits, setEdits] = useDraft<Edits>({});
  const request = useMemo(() => toRequest({ env, preset, ...edits }), [env, preset, edits]);
  const { data: preview, error, isCurrent } = usePreview(request);
  // While the request is refused, the preset fills the form: for the environment as edited, or else as it comes.
  const edited = usePreview({ env, preset, ...pick(request, ENV_SETTINGS) });
  const plain = usePreview({ env, preset });
  const basis = preview ?? edited.data ?? plain.data;
  const start = useStartRun();
  const problems = problemsOf((start.variables === request ? start.error : null) ?? error);
  const changed = Object.keys(edits).filter((path) => path !== "name").length;
  const [startsOpen] = useState(changed > 0);

  function chooseEnvironment(id: string) {
    choose({ env: id });
    // Only Atari games have these settings, so left behind they could be neither seen nor undone.
    setEdits(keepEdits(edits, (path) => !path.startsWith("atari.")));
  }

  return (
    <div className={page.page}>
      <title>New run · qscope</title>
      <h1>New run</h1>
      <div className="stack">
        <Gallery chosen={env} onChoose={chooseEnvironment} />
        <Presets chosen={preset} onChoose={(name) => choose({ preset: name })} />
        <details className={`card ${styles.advanced}`} open={startsOpen}>
          <summary>
            <b>Advanced</b>{" "}
            <span className="muted">{changed ? `${changed} changed` : "Every setting, with its help"}</span>
          </summary>
          <div className={styles.undo}>
            <Button
              icon={Undo2}
              disabled={!changed}
              onClick={() => setEdits(keepEdits(edits, (path) => path === "name"))}
            >
              Undo all
            </Button>
          </div>
          {(basis ?? plain.error) && (
            <SettingsForm
              config={basis?.config}
              baseline={basis?.baseline}
              baselineName="preset"
              edits={edits}
              problems={problems}
              onChange={setEdits}
            />
          )}
        </details>
      </div>
      <LaunchPanel
        env={env}
        name={showValue(edits.name)}
        request={(isCurrent && preview?.request) || request}
        preview={preview}
        problems={problems}
        starting={start.isPending}
        onStart={() => start.mutate(request)}
        onName={(name) => setEdits(withEdit(edits, "name", name || undefined))}
      />
    </div>
  );
}

export function NewRunPage() {
  return useCanControl() ? (
    <NewRunForm />
  ) : (
    <ErrorPage title="Watching only">This link cannot start runs.</ErrorPage>
  );
}
