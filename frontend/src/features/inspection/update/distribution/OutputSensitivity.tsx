import { Captioned, PseudocodeLine } from "@/features/inspection/update/PseudocodeLine";
import type { Backprop, Run } from "@/shared/api/types";
import { ColorLegend } from "@/shared/drawing/ColorLegend";
import { signedScale } from "@/shared/drawing/colorScales";
import { HeatMap } from "@/shared/drawing/HeatMap";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import styles from "./ReturnsPlot.module.css";

/** Where a distributional head's backward pass starts. */
export function OutputSensitivity({ run, pass: { sensitivity, sample } }: { run: Run; pass: Backprop }) {
  const isCategorical = run.config.head.kind === "categorical";
  const outputs = isCategorical ? "logits" : "quantiles";
  const scale = signedScale(sensitivity);
  return (
    <PseudocodeLine
      title={`Start at the ${outputs}`}
      code={isCategorical ? "s = w · (a − t)" : "sᵢ = ∂L/∂zᵢ"}
      why={`The last layer has ${sensitivity.length} outputs for each action. Those of the action taken start from the gradient above${
        isCategorical ? ", exactly as a softmax classifier's do" : ""
      }. The other actions have no target, and get exactly 0.`}
    >
      <Captioned
        title={
          <>
            The sensitivity s at the {outputs} of <ActionLabel names={run.actions} index={sample.action} />,
            from the lowest {isCategorical ? "atom" : "τ"} to the highest
          </>
        }
        wide
      >
        <div className={styles.strip}>
          <HeatMap
            label="Sensitivity at the output"
            values={sensitivity}
            columns={sensitivity.length}
            scale={scale}
          />
        </div>
        <ColorLegend scale={scale} />
      </Captioned>
    </PseudocodeLine>
  );
}
