import styles from "./drawing.module.css";

/** A bar that grows left or right from the middle. `reach` is the size that fills its half. */
export function SignedBar({ value, reach }: { value: number | null; reach: number }) {
  const share = value && reach ? value / reach : 0;
  return (
    <span className={styles.signedBar}>
      <i style={{ scale: `${share} 1`, background: `var(${share < 0 ? "--negative" : "--positive"})` }} />
    </span>
  );
}
