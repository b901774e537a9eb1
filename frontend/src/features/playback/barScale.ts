import { mean } from "lodash-es";

const MIDDLE = 0.54;
const HALF_RANGE = 0.46;
const DECAY = 0.92;
const MIN_SHARE = 0.125;

/**
 * Turns each frame's Q-values into bar lengths between 0 and 1.
 *
 * Q-values are often within a percent of each other, so bars show each one's distance from their mean.
 * The scale is the largest recent distance, so a near tie looks like one, though it never vanishes.
 */
export function barScale() {
  let span = 0;
  return (qValues: (number | null)[]): number[] => {
    const finite = qValues.filter((q) => q !== null);
    const meanQ = mean(finite);
    const distance = Math.max(0, ...finite.map((q) => Math.abs(q - meanQ)));
    span = Math.min(Math.max(span * DECAY, distance), distance / MIN_SHARE);
    return qValues.map((q) => (q === null ? 0 : MIDDLE + (span && (HALF_RANGE * (q - meanQ)) / span)));
  };
}
