import { Fragment } from "react";
import type { SearchSummary } from "@/shared/api/types";
import { formatPercent } from "@/shared/lib/format";
import { Meter } from "@/shared/ui/Meter";
import { Section } from "@/shared/ui/Section";
import styles from "./Search.module.css";

const HELP =
  "How far the best quarter of the trials differ from all of them in each setting, as a share. The shares add up to 100% even if no setting matters, and are rough with few trials.";

export function Importances({ search }: { search: SearchSummary }) {
  const shares = Object.entries(search.importances);
  return (
    <Section title="Which settings mattered" help={HELP}>
      {shares.length === 0 && (
        <p className="muted">This needs ten trials that have ended, and not all badly.</p>
      )}
      <div className={styles.shares}>
        {shares.map(([path, share]) => (
          <Fragment key={path}>
            <code>{path}</code>
            <Meter label={path} share={share} />
            <span className="figures">{formatPercent(share)}</span>
          </Fragment>
        ))}
      </div>
    </Section>
  );
}
