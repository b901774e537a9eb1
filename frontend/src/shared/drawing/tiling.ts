const NEAR_ENOUGH = 0.4;

/**
 * How many tiles to put in a row, to come near a width over height of `aspect`.
 * Layers tend to have a power of two of maps or units, so such a count is preferred: it leaves no ragged row.
 */
export function evenColumns(tiles: number, aspect: number): number {
  const exponent = Math.max(0, Math.log2(tiles * aspect) / 2);
  const whole = Math.round(exponent);
  return Math.min(tiles, Math.round(2 ** (Math.abs(whole - exponent) < NEAR_ENOUGH ? whole : exponent)));
}
