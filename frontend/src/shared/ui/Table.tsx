import { ChevronLeft, ChevronRight } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { formatCount } from "@/shared/lib/format";
import { IconButton } from "./Button";
import styles from "./Table.module.css";

/** Cells marked `data-numeric` line up on the right, and those marked `data-optional` are hidden on a phone. */
export function Table({ label, head, children }: { label: string; head: ReactNode; children: ReactNode }) {
  return (
    <div className={`card ${styles.table}`} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>{head}</tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

interface PagerProps {
  offset: number;
  limit: number;
  total: number;
  onChange: (offset: number) => void;
}

export function Pager({ offset, limit, total, onChange }: PagerProps) {
  // Deleting, or an old link, can leave the offset past the end. A total of 0 may only mean not loaded yet.
  const isPastEnd = total > 0 && offset >= total;
  useEffect(() => {
    if (isPastEnd) onChange(Math.floor((total - 1) / limit) * limit);
  }, [isPastEnd, total, limit, onChange]);
  if (total === 0 || (total <= limit && offset === 0)) return null;
  const end = Math.min(total, offset + limit);
  return (
    <nav className={`row muted small figures ${styles.pager}`} aria-label="Pages">
      {formatCount(Math.min(offset + 1, end))}–{formatCount(end)} of {formatCount(total)}
      <IconButton
        icon={ChevronLeft}
        label="Previous page"
        disabled={offset === 0}
        onClick={() => onChange(Math.max(0, offset - limit))}
      />
      <IconButton
        icon={ChevronRight}
        label="Next page"
        disabled={end >= total}
        onClick={() => onChange(end)}
      />
    </nav>
  );
}
