import { useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUp } from "lucide-react";
import { ImportButton } from "@/features/import-export/ImportButton";
import { runsQuery } from "@/shared/api/runs";
import { STATUSES } from "@/shared/api/runStatus";
import { useCanControl } from "@/shared/api/system";
import { Empty, Pending } from "@/shared/ui/Notice";
import { Pager, Table } from "@/shared/ui/Table";
import { COLUMNS } from "./columns";
import styles from "./Runs.module.css";
import { SelectionBar } from "./SelectionBar";
import { useRunFilter } from "./useRunFilter";
import { useSelection } from "./useSelection";

type Filtering = ReturnType<typeof useRunFilter>;

function Filters({ filter, search, change }: Filtering) {
  const canControl = useCanControl();
  return (
    <div className="row">
      <input
        type="search"
        aria-label="Search runs"
        placeholder={canControl ? "Name, environment, tag, note" : "Name or environment"}
        value={search}
        onChange={(event) => change({ q: event.target.value })}
      />
      <select
        aria-label="Status"
        value={filter.status[0] ?? ""}
        onChange={(event) => change({ status: event.target.value })}
      >
        <option value="">Any status</option>
        {STATUSES.map((status) => (
          <option key={status}>{status}</option>
        ))}
      </select>
    </div>
  );
}

function SortingHeads({ filter, change }: Filtering) {
  return COLUMNS.map(({ sort, title, numeric, optional }) => {
    const sorted = sort === filter.sort;
    const ascending = sorted ? filter.order === "asc" : Boolean(numeric);
    return (
      <th
        key={sort}
        data-numeric={numeric}
        data-optional={optional}
        aria-sort={sorted ? (ascending ? "ascending" : "descending") : undefined}
      >
        <button
          type="button"
          className={styles.sort}
          onClick={() => change({ sort, order: ascending ? "desc" : "asc" })}
        >
          {title} {sorted && (ascending ? <ArrowUp /> : <ArrowDown />)}
        </button>
      </th>
    );
  });
}

function CheckboxCell({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <td className={styles.tick}>
      <input
        type="checkbox"
        aria-label={label}
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
    </td>
  );
}

export function RunTable() {
  const filtering = useRunFilter();
  const { data: page, error } = useQuery(runsQuery(filtering.filter));
  const runs = page?.items ?? [];
  const selection = useSelection(runs);

  const selectAll = (
    <CheckboxCell
      label="Select all"
      checked={runs.every(selection.has)}
      onChange={(all) => selection.set(runs, all)}
    />
  );
  return (
    <section className={`stack ${styles.section}`} aria-label="All runs">
      <header className="row">
        <h2>All runs</h2>
        <SelectionBar selection={selection} />
        <Filters {...filtering} />
        <ImportButton />
      </header>
      {!page && <Pending error={error} />}
      {page && runs.length === 0 && <Empty>No run here. Try another search or status.</Empty>}
      {runs.length > 0 && (
        <Table
          label="Runs"
          head={
            <>
              {selectAll}
              <SortingHeads {...filtering} />
            </>
          }
        >
          {runs.map((run) => (
            <tr key={run.id}>
              <CheckboxCell
                label={`Select ${run.name}`}
                checked={selection.has(run)}
                onChange={(on) => selection.set([run], on)}
              />
              {COLUMNS.map(({ sort, cell, numeric, optional }) => (
                <td key={sort} data-numeric={numeric} data-optional={optional}>
                  {cell(run)}
                </td>
              ))}
            </tr>
          ))}
        </Table>
      )}
      <Pager
        {...filtering.filter}
        total={page?.total ?? 0}
        onChange={(offset) => filtering.change({ offset: String(offset) })}
      />
    </section>
  );
}
