import { Fragment, type ReactNode } from "react";
import styles from "./DescriptionList.module.css";

export function DescriptionList({ items }: { items: Record<string, ReactNode> }) {
  return (
    <dl className={styles.list}>
      {Object.entries(items).map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
