import { useQuery } from "@tanstack/react-query";
import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { showValue, toRequest, type Edits } from "@/features/settings/edits";
import { editsForKind, isKindPath, type JsonSchema } from "@/features/settings/fields";
import { SettingsForm } from "@/features/settings/SettingsForm";
import { usePreview } from "@/features/settings/usePreview";
import { configSchemaQuery } from "@/shared/api/catalogue";
import { problemsOf } from "@/shared/api/errors";
import { Button } from "@/shared/ui/Button";
import { Dialog } from "@/shared/ui/Dialog";
import { Pending } from "@/shared/ui/Notice";
import styles from "./Experiments.module.css";

interface EditsFieldProps {
  title: string;
  /** The config that the edits apply to, and its name on the page. */
  base: Edits;
  baseName: string;
  edits: Edits;
  onChange: (edits: Edits) => void;
}

/** Merges as the server does: a new `kind` drops the base's settings that this kind lacks. */
function layered(schema: JsonSchema, base: Edits, edits: Edits): Edits {
  const kinds = Object.keys(edits).filter(isKindPath);
  return {
    ...kinds.reduce((kept, path) => editsForKind(schema, kept, path, edits[path]), base),
    ...edits,
  };
}

function EditsForm({ base, baseName, edits, onChange }: EditsFieldProps) {
  const schema = useQuery(configSchemaQuery).data ?? {};
  const edited = usePreview(toRequest(layered(schema, base, edits)));
  const plain = usePreview(toRequest(base));
  if (!plain.data) return <Pending error={plain.error} />;
  return (
    <SettingsForm
      config={(edited.data ?? plain.data).config}
      baseline={plain.data.config}
      baselineName={baseName}
      edits={edits}
      problems={problemsOf(edited.error)}
      onChange={onChange}
    />
  );
}

/** Some changes to a config, in a line, with the whole form a click away. */
export function EditsField(props: EditsFieldProps) {
  const [open, setOpen] = useState(false);
  const changes = Object.entries(props.edits).map(([path, value]) => `${path}=${showValue(value) || "null"}`);
  return (
    <div className={styles.edits}>
      <code className={changes.length ? undefined : "muted"}>
        {changes.join("  ") || `as the ${props.baseName}`}
      </code>
      <Button icon={SlidersHorizontal} aria-label={props.title} onClick={() => setOpen(true)}>
        Settings
      </Button>
      {open && (
        <Dialog title={props.title} wide onClose={() => setOpen(false)}>
          <div className="stack">
            <EditsForm {...props} />
            <footer className="stack">
              <div className="row">
                <Button tone="primary" onClick={() => setOpen(false)}>
                  Done
                </Button>
              </div>
            </footer>
          </div>
        </Dialog>
      )}
    </div>
  );
}
