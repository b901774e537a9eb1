import { Badge } from "@/shared/ui/Badge";

interface RepeatsProps {
  distinct: number | null;
  episodes: number;
  /** For a narrow column. */
  brief?: boolean;
}

/** Shown beside a score only where some of its episodes repeated others. */
export function RepeatsBadge({ distinct, episodes, brief }: RepeatsProps) {
  if (distinct === null || distinct >= episodes) return null;
  const text = `only ${distinct} distinct of ${episodes} episodes`;
  return (
    <Badge tone="warning" hint={`The mean rests on ${text}: the others repeated them exactly`}>
      {brief ? "repeats" : text}
    </Badge>
  );
}
