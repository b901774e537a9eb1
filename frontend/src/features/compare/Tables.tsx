import { showValue } from "@/features/settings/edits";
import type { Pair, Summary } from "@/shared/api/types";
import { formatDuration, formatPercent, formatValue } from "@/shared/lib/format";
import { Badge } from "@/shared/ui/Badge";
import { Table } from "@/shared/ui/Table";
import styles from "./Compare.module.css";
import { Seeds } from "./Seeds";
import { VariantLabel } from "./VariantLabel";
import { formatInterval, type SeriesStyle, type Variant } from "./variants";

interface EstimateProps {
  value?: number | null;
  interval?: readonly number[] | null;
  format?: typeof formatValue;
  optional?: true;
}

function EstimateCell({ value, interval, format = formatValue, optional }: EstimateProps) {
  return (
    <td data-numeric data-optional={optional}>
      <b>{format(value)}</b>
      {interval && <div className="muted small">{formatInterval(interval, format)}</div>}
    </td>
  );
}

/** A lesson's runs take seconds, so there the tenths tell variants apart. */
function formatRunTime(seconds: number | null): string {
  if (seconds === null) return "–";
  return seconds < 9.95 ? `${seconds.toFixed(1)} s` : formatDuration(seconds);
}

export const SCORES_NOTE =
  "Each estimate is above its 95% interval. Seeds that all score the same give none.";

export function ScoreTable({ variants }: { variants: Variant[] }) {
  const head = (
    <>
      <th>Variant</th>
      <th>Seeds</th>
      <th data-numeric>Mean</th>
      <th data-numeric data-optional title="The mean of the middle half of the seeds">
        IQM
      </th>
      <th data-numeric data-optional title="The standard deviation between seeds">
        Spread
      </th>
      <th data-numeric data-optional>
        Time per run
      </th>
    </>
  );
  return (
    <Table label="Final scores" head={head}>
      {variants.map((variant) => (
        <tr key={variant.label}>
          <td>
            <VariantLabel of={variant} />
          </td>
          <td>
            <Seeds variant={variant} />
          </td>
          <EstimateCell value={variant.mean} interval={variant.interval} />
          <EstimateCell value={variant.iqm} interval={variant.iqm_interval} optional />
          <td data-numeric data-optional>
            {formatValue(variant.deviation)}
          </td>
          <td data-numeric data-optional>
            {formatRunTime(variant.train_seconds)}
          </td>
        </tr>
      ))}
    </Table>
  );
}

const OUTCOMES = {
  higher: <Badge tone="good">higher</Badge>,
  lower: <Badge tone="bad">lower</Badge>,
  unclear: <Badge>no clear difference</Badge>,
  too_few: <Badge>too few seeds</Badge>,
};

export function PairTable({ pairs, keys }: { pairs: Pair[]; keys: SeriesStyle[] }) {
  const byLabel = new Map(keys.map((key) => [key.label, key]));
  const hasDifferences = pairs.some(({ difference }) => difference);
  const head = (
    <>
      <th>Variant</th>
      <th data-optional>Against</th>
      <th data-numeric data-optional title="That one run beats one run of the other, with ties as half">
        Chance to win
      </th>
      {hasDifferences && (
        <th data-numeric data-optional title="Between the means, with a Welch interval">
          Difference
        </th>
      )}
      <th>Result</th>
    </>
  );
  return (
    <Table label="Head to head" head={head}>
      {pairs.map((pair, index) => (
        <tr key={index}>
          <td>
            <VariantLabel of={byLabel.get(pair.variant)!} />
            <div className={styles.onPhone}>
              <span className="muted small">{formatPercent(pair.probability.value)} chance to beat</span>
              <VariantLabel of={byLabel.get(pair.against)!} />
            </div>
          </td>
          <td data-optional>
            <VariantLabel of={byLabel.get(pair.against)!} />
          </td>
          <EstimateCell {...pair.probability} format={formatPercent} optional />
          {hasDifferences && <EstimateCell {...pair.difference} optional />}
          <td>{OUTCOMES[pair.outcome]}</td>
        </tr>
      ))}
    </Table>
  );
}

/** The settings that differ among these variants. */
export const differencesAmong = ({ differences }: Summary, variants: Variant[]) =>
  Object.entries(differences).filter(
    ([, values]) => new Set(variants.map(({ label }) => JSON.stringify(values[label]))).size > 1,
  );

export function DifferenceTable({ summary, variants }: { summary: Summary; variants: Variant[] }) {
  const head = (
    <>
      <th>Setting</th>
      {variants.map((variant) => (
        <th key={variant.label}>
          <VariantLabel of={variant} />
        </th>
      ))}
    </>
  );
  return (
    <Table label="Settings that differ" head={head}>
      {differencesAmong(summary, variants).map(([path, values]) => (
        <tr key={path}>
          <td>
            <code>{path}</code>
          </td>
          {variants.map(({ label }) => (
            <td key={label}>
              <code className={styles.name}>{showValue(values[label]) || "–"}</code>
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}
