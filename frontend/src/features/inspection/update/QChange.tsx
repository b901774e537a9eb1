import { formatPrecise, formatValue } from "@/shared/lib/format";
import { extentOf, normalize } from "@/shared/lib/numbers";
import styles from "./Update.module.css";

/** Q before the step, Q after it, and the target, on one number line. */
export function QChange({ before, after, target }: { before: number; after: number; target: number }) {
  const range = extentOf([before, after, target]);
  const at = (value: number) => 100 * normalize(value, range);
  const marks = { before, after, "target y": target };
  const share = (after - before) / (target - before);
  return (
    <div className={`figures ${styles.approach}`}>
      <div>
        <i
          style={{
            left: `${Math.min(at(before), at(after))}%`,
            width: `${Math.abs(at(after) - at(before))}%`,
          }}
        />
        {Object.entries(marks).map(([name, value]) => (
          <span key={name} data-mark={name} style={{ left: `${at(value)}%` }}>
            <span>
              {name} <b>{formatPrecise(value)}</b>
            </span>
          </span>
        ))}
      </div>
      {Number.isFinite(share) && (
        <p className="muted small">
          It moved by {formatPrecise(after - before)}, which is {formatValue(100 * share)}% of the way.
        </p>
      )}
    </div>
  );
}
