import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";
import { IconButton } from "./Button";
import styles from "./Snippet.module.css";

/** Text with a button that copies it. */
export function Snippet({ label, text }: { label: string; text: string }) {
  const ref = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string>();

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Pages served over plain HTTP from another host have no clipboard API.
      getSelection()?.selectAllChildren(ref.current!);
      if (!document.execCommand("copy")) return;
    }
    setCopied(text);
  }

  return (
    <div className={styles.snippet} role="group" aria-label={label}>
      <pre ref={ref}>{text}</pre>
      <IconButton
        icon={copied === text ? Check : Copy}
        label={copied === text ? "Copied" : "Copy"}
        onClick={() => void copy()}
      />
    </div>
  );
}
