import { useQuery } from "@tanstack/react-query";
import { Answer } from "@/features/inspection/Answer";
import { backpropQuery, SAMPLES_A_PAGE, updateQuery, type Subject } from "@/shared/api/inspection";
import type { Update } from "@/shared/api/types";
import { argmaxBySize } from "@/shared/lib/numbers";
import { useUrlState, wholeNumber } from "@/shared/lib/useUrlState";
import { Pending } from "@/shared/ui/Notice";
import { Backward } from "./Backward";
import { Draw } from "./Draw";
import { Descend, Measure, Predict, Target } from "./Rule";
import styles from "./Update.module.css";

interface WalkthroughProps {
  subject: Subject;
  update: Update;
  /** False while it still belongs to the subject before. */
  isCurrent: boolean;
}

/** One transition of the minibatch, followed through each line of the pseudocode. */
export function Walkthrough({ subject, update, isCurrent }: WalkthroughProps) {
  const { run } = subject;
  const { number } = update;
  const [address, setAddress] = useUrlState({ sample: "" });
  // Until one is picked, follow the one that has most to learn, of those at hand.
  const picked = wholeNumber(address.sample) ?? argmaxBySize(update.samples.map(({ td_error }) => td_error));
  const index = Math.min(picked, update.td_errors.length - 1);
  const offset = index - (index % SAMPLES_A_PAGE);
  const later = useQuery({ ...updateQuery(subject, { number, offset }), enabled: isCurrent && offset > 0 });
  const backprop = useQuery({ ...backpropQuery(subject, { number, sample: index }), enabled: isCurrent });

  const page = offset > 0 ? (later.data ?? update) : update;
  const sample = page.samples.find((each) => each.index === index) ?? page.samples[0];
  if (!sample || (offset > 0 && later.error)) return <Pending error={later.error} />;
  const line = { run, update: page, sample };
  return (
    <>
      {update.notes.length > 0 && <p className="muted">{update.notes.join(" ")}</p>}
      <ol className={`card ${styles.lines}`} aria-label="The update, line by line">
        <Draw {...line} index={index} onPick={(other) => setAddress({ sample: String(other) })} />
        <Predict {...line} />
        <Target {...line} />
        <Measure {...line} />
        <Descend {...line} />
      </ol>
      <h2 className={styles.part}>Inside the step: backpropagation</h2>
      <Answer query={backprop}>{(pass) => <Backward run={run} pass={pass} />}</Answer>
    </>
  );
}
