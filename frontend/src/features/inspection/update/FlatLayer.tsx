import { useState, type CSSProperties } from "react";
import type { FlatPass, LayerPass, Run } from "@/shared/api/types";
import { ColorLegend } from "@/shared/drawing/ColorLegend";
import { signedScale } from "@/shared/drawing/colorScales";
import { Equation } from "@/shared/drawing/Equation";
import { HeatMap } from "@/shared/drawing/HeatMap";
import { Matrix } from "@/shared/drawing/Matrix";
import { formatPrecise } from "@/shared/lib/format";
import { argmaxBySize, type Values } from "@/shared/lib/numbers";
import { PseudocodeLine } from "./PseudocodeLine";
import styles from "./Update.module.css";
import { Weights } from "./Weights";

const MAX_UNITS_AS_NUMBERS = 8;

function Units({ run, layer, flat }: Omit<FlatLayerProps, "rate">) {
  const vectors: [string, string, Values][] = [
    ["n", "net input", flat.n],
    ["a", "output", flat.a],
    ["∂L/∂a", "from above", flat.da],
    ["s", "sensitivity", flat.s],
  ];
  const count = flat.n.length;
  const [picked, setPicked] = useState<number>();
  const unit = picked ?? argmaxBySize(flat.s);
  const [n, a, da, s] = vectors.map(([, , values]) => values[unit]);
  const f = layer.activation?.replace("_", " ");
  const isNoisy = run.config.exploration.kind === "noisy" && layer.kind === "dense";
  const dense = isNoisy ? "(Wᵐ + σ ⊙ ε) · aᵐ⁻¹ + bᵐ + σ′ ⊙ ε′" : "Wᵐ · aᵐ⁻¹ + bᵐ";
  const netInput = layer.kind === "other" ? `${layer.name}(aᵐ⁻¹)` : dense;
  return (
    <PseudocodeLine
      title={`The units of ${layer.name}`}
      code={`nᵐ = ${netInput}\naᵐ = f(nᵐ)\nsᵐ = f′(nᵐ) ⊙ ∂L/∂aᵐ`}
      why={`${layer.description}. ${
        f
          ? `f is ${f}: where it is flat, the error gets no further.`
          : "It is linear, so a is n, and f′ is 1."
      }${count < layer.shape[0]! ? ` These are its first ${count} units.` : ""}`}
    >
      <div className={styles.vectors}>
        {vectors.map(([symbol, name, values]) => (
          <div key={symbol}>
            <span>
              <b>{symbol}</b> <span className="muted small">{name}</span>
            </span>
            {count <= MAX_UNITS_AS_NUMBERS ? (
              <Matrix label={name} values={[values]} />
            ) : (
              <>
                <HeatMap label={name} values={values} columns={count} scale={signedScale(values)} />
                <ColorLegend scale={signedScale(values)} />
              </>
            )}
          </div>
        ))}
        <input
          type="range"
          aria-label="Unit"
          min={0}
          max={count - 1}
          value={unit}
          style={{ "--units": count } as CSSProperties}
          onChange={({ target }) => setPicked(target.valueAsNumber)}
        />
      </div>
      <Equation
        label="Forward"
        parts={[
          { symbol: "n", value: formatPrecise(n), note: `unit ${unit}` },
          "→",
          { symbol: "a", value: formatPrecise(a), note: f ?? "linear" },
        ]}
      />
      <Equation
        label="Sensitivity"
        parts={[
          { symbol: "s", value: formatPrecise(s), note: `unit ${unit}`, isResult: true },
          "=",
          { symbol: "f′(n)", value: da && s != null ? formatPrecise(s / da) : "any", note: "slope" },
          "·",
          { symbol: "∂L/∂a", value: formatPrecise(da), note: "from above" },
        ]}
      />
    </PseudocodeLine>
  );
}

interface FlatLayerProps {
  run: Run;
  layer: LayerPass;
  flat: FlatPass;
  rate: number;
}

export function FlatLayer({ run, layer, flat, rate }: FlatLayerProps) {
  return (
    <>
      <Units key={layer.name} run={run} layer={layer} flat={flat} />
      {flat.change && <Weights run={run} name={layer.name} change={flat.change} rate={rate} />}
    </>
  );
}
