import type { Run, WeightChange } from "@/shared/api/types";
import { Equation } from "@/shared/drawing/Equation";
import { Matrix } from "@/shared/drawing/Matrix";
import { formatPrecise } from "@/shared/lib/format";
import { maxAbs, type Values } from "@/shared/lib/numbers";
import { optimizerName } from "./optimizers";
import { PseudocodeLine, Captioned } from "./PseudocodeLine";

const SIDE = 3;

/** The indices of the few largest values, in ascending order. */
const largest = (values: Values) =>
  [...values.keys()]
    .sort((one, other) => Math.abs(values[other] ?? 0) - Math.abs(values[one] ?? 0))
    .slice(0, SIDE)
    .sort();

const pick = <Item,>(items: Item[], places: number[]) => places.map((place) => items[place]!);

const minus = (table: Values[], other: Values[]) =>
  table.map((row, i) =>
    row.map((value, j) => {
      const taken = other[i]![j];
      return value === null || taken == null ? null : value - taken;
    }),
  );

interface WeightsProps {
  run: Run;
  name: string;
  change: WeightChange;
  rate: number;
}

export function Weights({ run, name, change, rate }: WeightsProps) {
  const [down, across] = [largest(change.s), largest(change.a)];
  const [rows, columns] = [pick(change.rows, down), pick(change.columns, across)];
  const corner = (table: Values[]) => pick(table, down).map((row) => pick(row, across));
  const term = (symbol: string, table: Values[], resolution?: number) => ({
    symbol,
    value: <Matrix label={symbol} values={corner(table)} {...{ rows, columns, resolution }} />,
  });

  const plain = change.gradient.map((row) => row.map((slope) => slope && rate * slope));
  const real = minus(change.after, change.before);
  // A step is tiny beside a weight, so weights get as many digits as it takes to see them move.
  const resolution = maxAbs(corner(plain).flat()) || undefined;
  return (
    <PseudocodeLine
      title={`The weights of ${name}`}
      code="∂L/∂Wᵐ = sᵐ · (aᵐ⁻¹)ᵀ"
      why="A weight's gradient is the sensitivity of the unit that it feeds (its row), times the output of the unit that it reads (its column). These are the weights that this transition pulls hardest."
    >
      <Captioned title="Their gradient" wide>
        <Equation
          label="Gradient"
          parts={[
            term("∂L/∂W", change.gradient),
            "=",
            {
              symbol: "s",
              value: <Matrix label="s" values={pick(change.s, down).map((s) => [s])} rows={rows} />,
            },
            "·",
            { symbol: "aᵀ", value: <Matrix label="a" values={[pick(change.a, across)]} columns={columns} /> },
          ]}
        />
      </Captioned>
      <Captioned
        title={`For comparison: plain gradient descent on this transition alone, with α = ${formatPrecise(rate)}`}
        wide
      >
        <Equation
          label="Plain step"
          parts={[
            term("new W", change.plain_step, resolution),
            "=",
            term("W", change.before, resolution),
            "−",
            term("α · s · aᵀ", plain),
          ]}
        />
      </Captioned>
      <Captioned
        title={`The step that was really taken: ${optimizerName(run.config)}, on the whole batch`}
        wide
      >
        <Equation
          label="Real step"
          parts={[term("mean s · aᵀ", change.batch_gradient), "→", term("change of W", real)]}
        />
      </Captioned>
    </PseudocodeLine>
  );
}
