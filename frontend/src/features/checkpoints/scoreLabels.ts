export interface ScoreLabel {
  id: number;
  text: string;
  /** Along the strip, in rem. */
  centre: number;
}

// In rem. The figures are tabular, so no character is wider than a digit.
const CHARACTER_WIDTH = 0.54;
const GAP = 0.5;

const overlap = (one: ScoreLabel, other: ScoreLabel) =>
  Math.abs(one.centre - other.centre) < ((one.text.length + other.text.length) * CHARACTER_WIDTH) / 2 + GAP;

/** The ids of the labels that there is room for. Earlier labels take priority. */
export function labelsThatFit(labels: ScoreLabel[]): Set<number> {
  const shown: ScoreLabel[] = [];
  for (const label of labels) if (!shown.some((other) => overlap(label, other))) shown.push(label);
  return new Set(shown.map(({ id }) => id));
}
