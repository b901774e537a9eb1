import { SignedBar } from "@/drawing/SignedBar";
import { Action } from "@/inspect/Action";
import { asSentence, formatSteady } from "@/lib/format";
import { reachOf } from "@/lib/numbers";
import { actionStyle } from "@/lib/theme";
import type { TabProps } from "@/run/tabs";
import { READABLE_MS, useSampledFrame } from "@/watch/useFrames";
import { useExtra } from "@/watch/usePlayback";
import styles from "./lenses.module.css";

/** Says what the saliency is of. Pixels' saliency is painted by the screen, with the frame that it belongs to. */
export function Saliency({ run, playback, seen }: TabProps & { seen: boolean }) {
  useExtra(playback, "saliency", seen);
  const saliency = useSampledFrame(playback.frames, READABLE_MS)?.extras?.saliency;
  if (!saliency) return null;
  const { action, lead, features, unavailable } = saliency;
  const reach = reachOf([lead, ...Object.values(features ?? {})]);
  return (
    <aside
      className={`small ${styles.saliency}`}
      aria-label="What drives the choice"
      data-brief={!features}
      style={actionStyle(action)}
    >
      {features ? (
        <p>
          What speaks for <Action names={run.actions} index={action} />
        </p>
      ) : (
        asSentence(unavailable ?? "What glows drives the choice")
      )}
      {features && (
        <dl className="figures">
          {Object.entries(features).map(([name, share]) => (
            <div key={name}>
              <dt className="truncate">{name}</dt>
              <dd>
                <SignedBar value={share} reach={reach} />
              </dd>
              <dd>{formatSteady(share)}</dd>
            </div>
          ))}
        </dl>
      )}
    </aside>
  );
}
