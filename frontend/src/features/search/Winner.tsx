import { mapValues } from "lodash-es";
import { Play } from "lucide-react";
import { problemsOf } from "@/shared/api/errors";
import { useTrainBest } from "@/shared/api/search";
import { useCanControl } from "@/shared/api/system";
import type { SearchSummary } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { Button } from "@/shared/ui/Button";
import { DescriptionList } from "@/shared/ui/DescriptionList";
import { Problems } from "@/shared/ui/Notice";
import { Section } from "@/shared/ui/Section";
import styles from "./Search.module.css";
import { showSetting } from "./trials";

const OUTCOMES = {
  higher: <Badge tone="good">better than the start</Badge>,
  lower: <Badge tone="bad">worse than the start</Badge>,
  unclear: <Badge>no clear difference</Badge>,
  too_few: <Badge>too few seeds</Badge>,
};

export function Winner({ id, search: { best, outcome, verdict } }: { id: number; search: SearchSummary }) {
  const canControl = useCanControl();
  const train = useTrainBest(id);
  const badge = outcome ? OUTCOMES[outcome] : best && <Badge tone="accent">not yet checked</Badge>;
  return (
    <Section title={best ? `Best settings: trial ${best.trial}` : "Best settings"} aside={badge}>
      <div className={styles.winner}>
        <div className="stack">
          <p className={outcome ? styles.verdict : undefined}>{verdict}</p>
          {best?.score != null && (
            <p className="muted">
              The trial itself scored {formatValue(best.score)}. The best of many noisy scores tends to be too
              high.
            </p>
          )}
          {best && canControl && (
            <div className="row">
              <Button
                tone={outcome === "lower" ? "plain" : "primary"}
                icon={Play}
                disabled={train.isPending}
                onClick={() => train.mutate()}
              >
                Train with these settings
              </Button>
            </div>
          )}
          <Problems problems={problemsOf(train.error)} />
        </div>
        {best && <DescriptionList items={mapValues(best.changes, showSetting)} />}
      </div>
    </Section>
  );
}
