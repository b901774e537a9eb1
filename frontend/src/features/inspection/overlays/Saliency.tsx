import type { TabProps } from "@/features/playback/tabs";
import { READABLE_MS, useSampledFrame } from "@/features/playback/useFrames";
import { useExtra } from "@/features/playback/usePlayback";
import { SignedBar } from "@/shared/drawing/SignedBar";
import { asSentence, formatSteady } from "@/shared/lib/format";
import { reachOf } from "@/shared/lib/numbers";
import { actionStyle } from "@/shared/lib/theme";
import { Action } from "@/shared/ui/Action";
import styles from "./overlays.module.css";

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
