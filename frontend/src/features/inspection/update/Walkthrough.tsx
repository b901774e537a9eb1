import { useQuery } from "@tanstack/react-query";
import { QueryView } from "@/features/inspection/QueryView";
import { backpropQuery, SAMPLES_A_PAGE, updateQuery, type InspectionSubject } from "@/shared/api/inspection";
import type { Update } from "@/shared/api/types";
import { argmaxBySize } from "@/shared/lib/numbers";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import { Pending } from "@/shared/ui/Notice";
import { BackwardPass } from "./BackwardPass";
import { CategoricalLines } from "./distribution/CategoricalLines";
import { MoveLine } from "./distribution/MoveLine";
import { QuantileLines } from "./distribution/QuantileLines";
import { SampleBatch } from "./SampleBatch";
import styles from "./Update.module.css";
import { GradientStep, Loss, Prediction, Target } from "./UpdateLines";

interface WalkthroughProps {
  subject: InspectionSubject;
  update: Update;
  /** False while `update` is still that of the previous checkpoint. */
  isCurrent: boolean;
}

/** One transition of the minibatch, followed through each line of the pseudocode. */
export function Walkthrough({ subject, update, isCurrent }: WalkthroughProps) {
  const { run } = subject;
  const { number } = update;
  const [address, setAddress] = useUrlState({ sample: "" });
  // Until one is picked, follow the loaded sample with the largest TD error.
  const picked = wholeNumber(address.sample) ?? argmaxBySize(update.samples.map(({ td_error }) => td_error));
  const index = Math.min(picked, update.td_errors.length - 1);
  const offset = index - (index % SAMPLES_A_PAGE);
  const later = useQuery({ ...updateQuery(subject, { number, offset }), enabled: isCurrent && offset > 0 });
  const backprop = useQuery({ ...backpropQuery(subject, { number, sample: index }), enabled: isCurrent });

  const page = offset > 0 ? (later.data ?? update) : update;
  const sample = page.samples.find((each) => each.index === index) ?? page.samples[0];
  if (!sample || (offset > 0 && later.error)) return <Pending error={later.error} />;
  const line = { run, update: page, sample };
  const [{ head }, step] = [run.config, sample.distribution];
  return (
    <>
      {update.notes.length > 0 && <p className="muted">{update.notes.join(" ")}</p>}
      <ol className={`card ${styles.lines}`} aria-label="The update, line by line">
        <SampleBatch {...line} index={index} onPick={(other) => setAddress({ sample: String(other) })} />
        <Prediction {...line} />
        <Target {...line} />
        {step && <MoveLine {...line} step={step} />}
        {step && head.kind === "categorical" && <CategoricalLines {...line} step={step} />}
        {step && head.kind === "quantile" && <QuantileLines {...line} step={step} kappa={head.kappa} />}
        {!step && <Loss {...line} />}
        <GradientStep {...line} />
      </ol>
      <h2 className={styles.part}>Inside the step: backpropagation</h2>
      <QueryView query={backprop}>{(pass) => <BackwardPass run={run} pass={pass} />}</QueryView>
    </>
  );
}
