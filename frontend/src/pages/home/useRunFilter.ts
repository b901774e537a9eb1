import { useDebounce } from "use-debounce";
import { STATUSES } from "@/shared/api/runStatus";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import { COLUMNS } from "./columns";

const PAGE_SIZE = 20;
const DEFAULT_SORT = "created_at";

/** The table's search, order and page, kept in the URL. Anything unknown there falls to its default. */
export function useRunFilter() {
  const [given, update] = useUrlState({ q: "", status: "", sort: DEFAULT_SORT, order: "desc", offset: "0" });
  const [q] = useDebounce(given.q, 200);
  const filter = {
    q: q || undefined,
    status: STATUSES.filter((status) => status === given.status),
    // A search prunes most of its trials, which are listed only when asked for.
    pruned: q || given.status ? undefined : false,
    sort: COLUMNS.find(({ sort }) => sort === given.sort)?.sort ?? DEFAULT_SORT,
    order: given.order === "asc" ? ("asc" as const) : ("desc" as const),
    offset: wholeNumber(given.offset) ?? 0,
    limit: PAGE_SIZE,
  };
  const change: typeof update = (changes) => update({ offset: "0", ...changes });
  return { filter, search: given.q, change };
}
