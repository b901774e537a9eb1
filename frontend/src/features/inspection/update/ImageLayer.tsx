import type { ImagePass, LayerPass, Sheet } from "@/shared/api/types";
import { SheetLegend, SheetPicture } from "@/shared/drawing/SheetPicture";
import { PseudocodeLine, Captioned } from "./PseudocodeLine";

function Picture({ title, sheet, filters }: { title: string; sheet: Sheet; filters?: boolean }) {
  return (
    <Captioned title={title} wide={filters}>
      <SheetPicture
        label={title}
        sheet={sheet}
        transposed={filters}
        aspect={filters ? undefined : sheet.shape.length === 1 ? 16 : 1.5}
      />
      <SheetLegend sheet={sheet} />
    </Captioned>
  );
}

export function ImageLayer({ layer, image: { a, da, dz, dw, db } }: { layer: LayerPass; image: ImagePass }) {
  return (
    <>
      <PseudocodeLine
        title={`The maps of ${layer.name}`}
        code={dw ? "Zᵐ = Wᵐ ∗ Aᵐ⁻¹ + Bᵐ\nAᵐ = f(Zᵐ)\ndZᵐ = f′(Zᵐ) ⊙ dAᵐ" : "Aᵐ = pool(Aᵐ⁻¹)"}
        why={`${layer.description}. Each tile is one feature map. ${
          dw
            ? "dZ is the sensitivity: what is left of dA where the activation lets it through."
            : "Pooling has no weights, and only passes the error on."
        }`}
      >
        <Picture title="A, its output" sheet={a} />
        <Picture title="dA, from above" sheet={da} />
        <Picture title="dZ, the sensitivity" sheet={dz} />
      </PseudocodeLine>
      {dw && (
        <PseudocodeLine
          title={`The filters of ${layer.name}`}
          code={"dWᵐ = dZᵐ ∗ Aᵐ⁻¹\ndBᵐ = Σ dZᵐ"}
          why="A filter is used at every place in the picture, so its gradient adds s · aᵀ up over all of them."
        >
          <Picture title="dW: a column for each filter, a row for each input channel" sheet={dw} filters />
          {db && <Picture title="dB: one number for each filter" sheet={db} />}
        </PseudocodeLine>
      )}
    </>
  );
}
