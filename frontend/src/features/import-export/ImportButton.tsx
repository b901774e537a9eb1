import { useQuery } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { useId, useState } from "react";
import { environmentsQuery } from "@/shared/api/catalogue";
import { useImport } from "@/shared/api/exchange";
import { useCanControl } from "@/shared/api/system";
import { Button } from "@/shared/ui/Button";
import { FormDialog } from "@/shared/ui/Dialog";
import { FormField } from "@/shared/ui/FormField";
import styles from "./ImportExport.module.css";

function ImportDialog({ onClose }: { onClose: () => void }) {
  const { data: environments } = useQuery(environmentsQuery);
  const [file, setFile] = useState<File>();
  const [request] = useState(() => new AbortController());
  const mutation = useImport(request.signal);
  const listId = useId();
  return (
    <FormDialog
      title="Import a run"
      action={mutation.isPending ? "Importing…" : "Import"}
      mutation={mutation}
      read={(field) => ({ file: file!, env: field("env").trim() })}
      abortable
      onDone={onClose}
      onClose={() => {
        request.abort();
        onClose();
      }}
    >
      <p className="muted">
        A run or an agent that qscope exported, or a DQN that Stable-Baselines3 saved. No code in the file is
        run.
      </p>
      <FormField label="Zip or agent file">
        <input
          className={styles.file}
          type="file"
          accept=".zip,.safetensors"
          required
          onChange={(event) => setFile(event.target.files?.[0])}
        />
      </FormField>
      <FormField label="Environment, for a Stable-Baselines3 model">
        <input name="env" list={listId} placeholder="Such as CartPole-v1" autoComplete="off" />
      </FormField>
      <datalist id={listId}>
        {environments?.map(({ id }) => (
          <option key={id} value={id} />
        ))}
      </datalist>
    </FormDialog>
  );
}

/** Hidden from the audience, who may not import. */
export function ImportButton() {
  const [open, setOpen] = useState(false);
  if (!useCanControl()) return null;
  return (
    <>
      <Button icon={Upload} onClick={() => setOpen(true)}>
        Import
      </Button>
      {open && <ImportDialog onClose={() => setOpen(false)} />}
    </>
  );
}
