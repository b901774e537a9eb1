import { extentOf, type Values } from "@/shared/lib/numbers";

export function Sparkline({ values }: { values: Values }) {
  const finite = values.filter((value) => value !== null);
  const [low, high] = extentOf(finite);
  const points = finite.map((value, index) => [
    index / (finite.length - 1 || 1),
    1 - (value - low) / (high - low || 1),
  ]);
  return (
    <svg viewBox="0 -0.05 1 1.1" preserveAspectRatio="none" role="img" aria-label="Score so far">
      <polyline
        points={points.join(" ")}
        fill="none"
        stroke="var(--series-0)"
        strokeWidth={1.75}
        strokeLinejoin="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
