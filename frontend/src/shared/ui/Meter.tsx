import styles from "./Meter.module.css";

export function Meter({ label, share }: { label: string; share: number }) {
  const percent = Math.min(100, share * 100);
  return (
    <span className={styles.meter} role="meter" aria-label={label} aria-valuenow={Math.round(percent)}>
      <span style={{ width: `${percent}%` }} />
    </span>
  );
}
