import { useQuery } from "@tanstack/react-query";
import { mapValues } from "lodash-es";
import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { showValue } from "@/features/settings/edits";
import { useStartExperiment } from "@/shared/api/experiments";
import { tuningQuery } from "@/shared/api/search";
import type { Dimension, Run } from "@/shared/api/types";
import { formatCount } from "@/shared/lib/format";
import { Button } from "@/shared/ui/Button";
import { DescriptionList } from "@/shared/ui/DescriptionList";
import { Dialog, FormDialog } from "@/shared/ui/Dialog";
import { FormField } from "@/shared/ui/FormField";
import { Pending } from "@/shared/ui/Notice";
import { RadioGroup } from "@/shared/ui/RadioGroup";

const TITLE = "Tune this run";
const BUDGETS = [
  { value: "trials", label: "Trials" },
  { value: "minutes", label: "Minutes" },
] as const;
const USUAL = { trials: 30, minutes: 10 };

const describe = (dimension: Dimension) =>
  "low" in dimension ? `${dimension.low} to ${dimension.high}` : showValue(dimension).slice(1, -1);

function TuneDialog({ run, onClose }: { run: Run; onClose: () => void }) {
  const { data: proposed, error } = useQuery(tuningQuery(run.id));
  const [budget, setBudget] = useState<keyof typeof USUAL>("trials");
  const start = useStartExperiment();
  if (!proposed?.search)
    return (
      <Dialog title={TITLE} onClose={onClose}>
        <Pending error={error} />
      </Dialog>
    );
  const { search } = proposed;
  return (
    <FormDialog
      title={TITLE}
      action="Start"
      mutation={start}
      read={(field) => JSON.stringify({ ...proposed, search: { ...search, [budget]: field("budget") } })}
      onClose={onClose}
    >
      <p className="muted">
        Each trial trains afresh for up to {formatCount(run.config.total_steps)} steps with other values of
        these settings, and one that falls behind is stopped early.
      </p>
      <DescriptionList items={mapValues(search.space, describe)} />
      <div className="row">
        <RadioGroup label="Budget in" options={BUDGETS} value={budget} onChange={setBudget} />
      </div>
      <FormField label={`How many ${budget}`}>
        <input key={budget} name="budget" inputMode="decimal" required defaultValue={USUAL[budget]} />
      </FormField>
      <p className="muted">
        Then the best settings and this run’s are each trained on five fresh seeds. Those ten runs come on top
        of the budget.
      </p>
    </FormDialog>
  );
}

/** Absent for a watched loop, which the server cannot train. */
export function TuneButton({ run }: { run: Run }) {
  const [isOpen, setOpen] = useState(false);
  if (run.watched) return null;
  return (
    <>
      <Button icon={SlidersHorizontal} onClick={() => setOpen(true)}>
        Tune
      </Button>
      {isOpen && <TuneDialog run={run} onClose={() => setOpen(false)} />}
    </>
  );
}
