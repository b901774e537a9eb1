const MISSING = "–";
const numberFormat = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options);
const whole = numberFormat({ maximumFractionDigits: 0, signDisplay: "negative" });
const compact = numberFormat({
  notation: "compact",
  maximumSignificantDigits: 4,
  maximumFractionDigits: 2,
  roundingPriority: "lessPrecision",
});
const significant = numberFormat({ maximumSignificantDigits: 3 });
const precise = numberFormat({
  maximumSignificantDigits: 4,
  maximumFractionDigits: 4,
  roundingPriority: "morePrecision",
  signDisplay: "negative",
});
const tick = numberFormat({ notation: "compact", maximumSignificantDigits: 8 });
const scientificTick = numberFormat({ notation: "scientific", maximumSignificantDigits: 4 });
const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const withMinusSign = (text: string) => text.replace(/^-(?=[0.]+$)/, "").replaceAll("-", "−");

type MaybeNumber = number | null | undefined;

/** A value that is not finite is null from the server, and NaN or Infinity when it is computed here. */
const isKnown = (value: MaybeNumber): value is number => Number.isFinite(value);
const needsExponent = (size: number) => size >= 1e9 || (size > 0 && size < 1e-3);

export const formatCount = (value: MaybeNumber) => (isKnown(value) ? whole.format(value) : MISSING);

/** 84,200 as 84.2k. Below 10,000 the number itself is as short, and "6.789k" is easily misread. */
export const formatCompact = (value: number) =>
  withMinusSign((Math.abs(value) < 1e4 ? whole : compact).format(value).replace("K", "k"));

/** About three significant digits, whatever the size. */
export function formatValue(value: MaybeNumber): string {
  if (!isKnown(value)) return MISSING;
  const size = Math.abs(value);
  if (needsExponent(size)) return withMinusSign(value.toExponential(1).replace("+", ""));
  if (size >= 1e5) return formatCompact(value);
  return withMinusSign((size >= 1000 ? whole : significant).format(value));
}

/** An axis label. Ticks are round numbers, so they keep every digit and stay distinct when zoomed in. */
export function formatTick(value: number): string {
  return withMinusSign((needsExponent(Math.abs(value)) ? scientificTick : tick).format(value))
    .replace("K", "k")
    .replace("E", "e");
}

/** Fixed decimals, so that a changing value keeps its width. */
export function formatFixed(value: MaybeNumber): string {
  if (!isKnown(value) || Math.abs(value) >= 1e5) return formatValue(value);
  const size = Math.abs(value);
  return withMinusSign(value.toFixed(size < 10 ? 3 : size < 1000 ? 2 : 0));
}

/** Enough digits to redo a sum by hand. */
export function formatPrecise(value: MaybeNumber): string {
  if (!isKnown(value) || Math.abs(value) >= 1e5) return formatValue(value);
  if (value !== 0 && Math.abs(value) < 1e-3) return withMinusSign(value.toExponential(2));
  return withMinusSign(precise.format(value));
}

/** Fixed decimals for a table: as many as show three digits of `size`. */
export function formatToShow(value: MaybeNumber, size: number): string {
  const decimals = 2 - Math.floor(Math.log10(size || 1));
  if (!value || decimals < 0 || Math.abs(value) >= 1e5) return formatPrecise(value);
  if (decimals > 8 && Math.abs(value) < 1e-3) return formatPrecise(value);
  // A float32 has no more digits than this.
  return withMinusSign(value.toFixed(Math.min(8, Math.max(2, decimals))));
}

export const formatPercent = (share: MaybeNumber) =>
  isKnown(share) ? withMinusSign(`${whole.format(share * 100)}%`) : MISSING;

export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, bytes * 1.0005)) / 3));
  return `${significant.format(bytes / 1000 ** power)} ${units[power]}`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 90) return `${minutes} min`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${Math.round(minutes / (24 * 60))} days`;
}

export const formatTime = (iso: string) => clock.format(new Date(iso));

/** The server's messages are lower-case fragments, written to follow a colon. */
export const asSentence = (text: string) =>
  text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/(?<![.…?])$/, ".");

export const plural = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
