import type { LayerActivity } from "@/shared/api/types";
import { signedScale } from "@/shared/drawing/colorScales";
import { HeatMap } from "@/shared/drawing/HeatMap";
import { Matrix } from "@/shared/drawing/Matrix";
import { SheetPicture } from "@/shared/drawing/SheetPicture";
import { evenColumns } from "@/shared/drawing/tiling";

const MAX_NUMBERS = { down: 10, across: 8 };

interface ActivationsProps {
  label: string;
  activity?: LayerActivity;
  /** The width over the height that it should fill. */
  aspect: number;
}

/** A layer's outputs: feature maps, a cell for each unit, or the numbers themselves when they are few. */
export function Activations({ label, activity, aspect }: ActivationsProps) {
  const { maps, values } = activity ?? {};
  if (maps) return <SheetPicture label={label} sheet={maps} aspect={aspect} vivid />;
  if (!values) return null;
  const across = aspect < 1 ? 1 : MAX_NUMBERS.across;
  if (values.length <= across * MAX_NUMBERS.down) {
    const rows = Array.from({ length: Math.ceil(values.length / across) }, (_, row) =>
      values.slice(row * across, (row + 1) * across),
    );
    return <Matrix label={label} values={rows} />;
  }
  return (
    <HeatMap
      label={label}
      values={values}
      columns={evenColumns(values.length, aspect)}
      scale={signedScale(values)}
      round
    />
  );
}
