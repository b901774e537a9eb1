import { countBy, sortBy, uniq, uniqBy } from "lodash-es";
import { formatCount } from "@/shared/lib/format";
import { seriesColor } from "@/shared/lib/theme";
import { ActionLabel } from "@/shared/ui/ActionLabel";

/** Where actions on the map share a colour, only the one that covers the most is named. */
export function GreedyLegend({ actions, greedy }: { actions: string[]; greedy: number[] }) {
  const areas = countBy(greedy);
  const present = sortBy(uniq(greedy), (action) => -areas[action]!);
  const named = sortBy(uniqBy(present, seriesColor));
  return (
    <>
      {named.map((action) => (
        <ActionLabel key={action} names={actions} index={action} />
      ))}
      {named.length < present.length && (
        <span className="muted">
          and {formatCount(present.length - named.length)} more in the same colours: point to read one
        </span>
      )}
    </>
  );
}
