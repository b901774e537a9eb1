import { X } from "lucide-react";
import { useEffect } from "react";
import { useStore } from "@nanostores/react";
import { atom } from "nanostores";
import { IconButton } from "./Button";
import styles from "./Toast.module.css";

const message = atom<string | null>(null);
const dismiss = () => message.set(null);

/** Report a failure that has no place of its own on the page. */
export const showToast = (text: string) => message.set(text);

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
