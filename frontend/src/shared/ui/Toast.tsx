import { X } from "lucide-react";
import { useEffect } from "react";
import { createStore, useStore } from "@/shared/lib/store";
import { IconButton } from "./Button";
import styles from "./Toast.module.css";

const message = createStore<string | null>(null);
const dismiss = () => message.set(null);

/** Report a failure that has no place of its own on the page. */
export const showToast = message.set;

export function Toast() {
  const text = useStore(message);
  useEffect(() => {
    const timer = setTimeout(dismiss, 10_000);
    return () => clearTimeout(timer);
  }, [text]);
  if (!text) return null;
  return (
    <div className={`card ${styles.toast}`} role="alert">
      {text}
      <IconButton icon={X} label="Dismiss" onClick={dismiss} />
    </div>
  );
}
