import { useMemo, useState } from "react";
import { problemsOf } from "@/api/errors";
import { useStartRun } from "@/api/runs";
import { useCanControl } from "@/api/system";
import { useUrlState } from "@/lib/useUrlState";
import { toRequest, withEdit, type Edits } from "@/settings/edits";
import { SettingsForm } from "@/settings/SettingsForm";
import { usePreview } from "@/settings/usePreview";
import { DeadEnd } from "@/shell/DeadEnd";
import { Gallery } from "./Gallery";
import { Launch } from "./Launch";
import styles from "./NewRun.module.css";
import { Presets } from "./Presets";

function NewRunForm() {
  const [{ env, preset }, choose] = useUrlState({ env: "CartPole-v1", preset: "quick" });
  const [edits, setEdits] = useState<Edits>({});
  const request = useMemo(() => toRequest({ env, preset, ...edits }), [env, preset, edits]);
  const { data: preview, error } = usePreview(request);
  // While the request is refused, the plain preset fills the form.
  const plain = usePreview({ env, preset });
  const basis = preview ?? plain.data;
  const start = useStartRun();
  const problems = problemsOf((start.variables === request ? start.error : null) ?? error);
  const changed = Object.keys(edits).filter((path) => path !== "name").length;

  function chooseEnvironment(id: string) {
    choose({ env: id });
    // Only Atari games have these settings, so left behind they could be neither seen nor undone.
    setEdits(Object.fromEntries(Object.entries(edits).filter(([path]) => !path.startsWith("atari."))));
  }

  return (
    <form
      className={styles.page}
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate(request);
      }}
    >
      <title>New run · qscope</title>
      <h1>New run</h1>
      <div className="stack">
        <Gallery chosen={env} onChoose={chooseEnvironment} />
        <Presets chosen={preset} onChoose={(name) => choose({ preset: name })} />
        <details className={`card ${styles.advanced}`}>
          <summary>
            <b>Advanced</b>{" "}
            <span className="muted">{changed ? `${changed} changed` : "Every setting, with its help"}</span>
          </summary>
          {basis && (
            <SettingsForm
              config={basis.config}
              baseline={basis.baseline}
              baselineName="preset"
              edits={edits}
              problems={problems}
              onChange={setEdits}
            />
          )}
        </details>
      </div>
      <Launch
        env={env}
        request={request}
        preview={preview}
        problems={problems}
        starting={start.isPending}
        onName={(name) => setEdits(withEdit(edits, "name", name || undefined))}
      />
    </form>
  );
}

export function NewRunPage() {
  return useCanControl() ? (
    <NewRunForm />
  ) : (
    <DeadEnd title="Watching only">This link cannot start runs.</DeadEnd>
  );
}
