import type { Layer, LayerActivity } from "@/shared/api/types";
import { SheetLegend, SheetPicture } from "@/shared/drawing/SheetPicture";
import { formatCount, formatValue } from "@/shared/lib/format";
import { Section } from "@/shared/ui/Section";
import { Activations } from "./Activations";
import styles from "./Network.module.css";

const FILTERS =
  "A column for each filter, and a row for each of its inputs. One that changes from one stacked frame to the next responds to movement.";
const weightsHelp = (transposed: boolean) =>
  `A ${transposed ? "column" : "row"} for each unit, with a cell for each of its inputs. Of a large layer, only a corner.`;

/** One layer's current activations, beside its weights. */
export function LayerDetail({ layer, activity }: { layer: Layer; activity?: LayerActivity }) {
  const { name, kind, description, shape, weights, parameters, weight_norm } = layer;
  const filters = kind === "conv";
  const [units = 0, inputs = 0] = weights?.shape ?? [];
  const transposed = filters || units > inputs;
  const shown = activity?.values?.length ?? Infinity;
  const outputs = `${shape.length > 1 ? "Feature maps" : "Outputs"} of ${name}`;
  return (
    <div className={styles.closeUp}>
      <Section
        title={outputs}
        unit={description}
        help="What this layer makes of the present state. Orange is positive, blue negative, and blank is zero. Pick another layer above."
      >
        <Activations label={outputs} activity={activity} aspect={3} />
        {shown < shape[0]! && (
          <p className="muted small figures">
            The first {shown} of {formatCount(shape[0])}.
          </p>
        )}
      </Section>
      {weights && (
        <Section
          title={`${filters ? "Filters" : "Weights"} of ${name}`}
          unit={weights.shape.join("×")}
          help={filters ? FILTERS : weightsHelp(transposed)}
        >
          <SheetPicture label={`Weights of ${name}`} sheet={weights} transposed={transposed} />
          <div className="row spread muted small figures">
            <SheetLegend sheet={weights} />
            {formatCount(parameters)} parameters · norm {formatValue(weight_norm)}
          </div>
        </Section>
      )}
    </div>
  );
}
