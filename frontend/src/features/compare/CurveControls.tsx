import { ZoomOut } from "lucide-react";
import { Button } from "@/shared/ui/Button";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { useCurveView } from "./useCurveView";

const AXES = [
  { value: "step", label: "By step" },
  { value: "seconds", label: "By wall time" },
] as const;

const DETAILS = [
  { value: "smooth", label: "Smooth" },
  { value: "usual", label: "Usual" },
  { value: "fine", label: "Fine" },
] as const;

export function CurveControls() {
  const view = useCurveView();
  const toggle = (key: "seeds" | "log", label: string) => (
    <label>
      <input
        type="checkbox"
        checked={view[key]}
        onChange={(event) => view.change({ [key]: event.target.checked ? "1" : "" })}
      />{" "}
      {label}
    </label>
  );
  return (
    <>
      <RadioGroup
        label="Across"
        options={AXES}
        value={view.x}
        onChange={(x) => view.change({ x, zoom: "" })}
      />
      <RadioGroup
        label="Detail"
        options={DETAILS}
        value={view.detail}
        onChange={(detail) => view.change({ detail })}
      />
      {toggle("seeds", "Single seeds")}
      {toggle("log", "Log scale")}
      {view.zoom && (
        <Button icon={ZoomOut} onClick={() => view.setZoom(null)}>
          Zoom out
        </Button>
      )}
    </>
  );
}
