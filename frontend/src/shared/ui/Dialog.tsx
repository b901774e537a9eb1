import { X } from "lucide-react";
import { useEffect, useId, useRef, type ReactNode } from "react";
import { problemsOf } from "@/shared/api/errors";
import { Button, IconButton } from "./Button";
import styles from "./Dialog.module.css";
import { Problems } from "./Notice";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A modal that is open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement;
    ref.current?.showModal();
    ref.current?.querySelector("input")?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={ref} className={styles.dialog} data-wide={wide} aria-labelledby={titleId} onClose={onClose}>
      <header>
        <h2 id={titleId}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

interface FormDialogProps<Variables> extends DialogProps {
  action: string;
  danger?: boolean;
  mutation: {
    mutate: (variables: Variables, options: { onSuccess: () => void }) => void;
    isPending: boolean;
    error: Error | null;
  };
  /** What to send, given the dialog's named inputs. */
  read: (field: (name: string) => string) => Variables;
  onDone?: () => void;
  /**
   * Set where closing the dialog ends its request.
   * Otherwise a request that has been sent cannot be cancelled.
   */
  abortable?: boolean;
}

/** A dialog that sends one request, shows why it was refused, and closes when it succeeds. */
export function FormDialog<Variables>(props: FormDialogProps<Variables>) {
  const { action, danger, mutation, read, onDone, abortable, children, ...dialog } = props;
  function submit(form: FormData) {
    const variables = read((name) => form.get(name) as string);
    mutation.mutate(variables, { onSuccess: onDone ?? dialog.onClose });
  }
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit(new FormData(event.currentTarget));
        }}
      >
        {children}
        <footer className="stack">
          <Problems problems={problemsOf(mutation.error)} />
          <div className="row">
            <Button disabled={mutation.isPending && !abortable} onClick={dialog.onClose}>
              Cancel
            </Button>
            <Button type="submit" tone={danger ? "danger" : "primary"} disabled={mutation.isPending}>
              {action}
            </Button>
          </div>
        </footer>
      </form>
    </Dialog>
  );
}
