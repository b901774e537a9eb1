import type { Member, Summary, VariantSummary } from "@/shared/api/types";
import { formatValue } from "@/shared/lib/format";
import { SERIES_COLORS, seriesColor, type ColorName } from "@/shared/lib/theme";

/** How one series is drawn and named. */
export interface SeriesStyle {
  label: string;
  color: ColorName;
  dash?: string;
}

export type Variant = VariantSummary & SeriesStyle;

const DASHES = [undefined, "7 3", "2 3", "9 3 2 3"];

export const dashOf = (index: number) => DASHES[index % DASHES.length];

/** When the colours run out, they come round again with dashes. */
export const seriesStyleOf = (label: string, index: number): SeriesStyle => ({
  label,
  color: seriesColor(index),
  dash: dashOf(Math.floor(index / SERIES_COLORS)),
});

/**
 * The variants on one environment, in the order they were asked for: object keys like "64" lose their
 * order.
 */
export function variantsOn({ variants, order }: Summary, env: string): Variant[] {
  return order
    .filter((label) => variants[label]!.env === env)
    .map((label, index) => ({ ...variants[label]!, ...seriesStyleOf(label, index) }));
}

export const endingOf = ({ diverged, status }: Member) => (diverged ? "diverged" : status);

export const formatInterval = (interval: readonly number[] | null | undefined, format = formatValue) =>
  interval ? `${format(interval[0])} to ${format(interval[1])}` : "–";
