import { Eye, Gamepad2 } from "lucide-react";
import type { Preview } from "@/shared/api/types";
import { Sentence } from "@/shared/ui/Sentence";
import styles from "./NewRun.module.css";

/** What the agent will be given, and what it can do. */
export function AgentInterface({ preview: { sees, does } }: { preview: Preview }) {
  return (
    <dl className={styles.interface}>
      <dt>
        <Eye /> Sees
      </dt>
      <dd>
        <Sentence text={sees} />
      </dd>
      <dt>
        <Gamepad2 /> Does
      </dt>
      <dd>
        <Sentence text={does} />
      </dd>
    </dl>
  );
}
