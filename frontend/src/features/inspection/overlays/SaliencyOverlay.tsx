import type { RunViewProps } from "@/features/playback/subjects";
import { READABLE_MS, useSampledFrame } from "@/features/playback/useFrames";
import { useExtra } from "@/features/playback/usePlayback";
import { SignedBar } from "@/shared/drawing/SignedBar";
import { asSentence, formatFixed } from "@/shared/lib/format";
import { maxAbs } from "@/shared/lib/numbers";
import { actionStyle } from "@/shared/lib/theme";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import styles from "./overlays.module.css";

/**
 * Saliency by feature.
 * For pixels this is only a caption: `Screen` paints the heat map, in sync with its frame.
 */
export function SaliencyOverlay({ run, playback, visible }: RunViewProps & { visible: boolean }) {
  useExtra(playback, "saliency", visible);
  const saliency = useSampledFrame(playback.frames, READABLE_MS)?.extras?.saliency;
  if (!saliency) return null;
  const { action, lead, features, background, unavailable } = saliency;
  const reach = maxAbs([lead, ...Object.values(features ?? {})]);
  return (
    <aside
      className={`small ${styles.saliency}`}
      aria-label="What drives the choice"
      data-brief={!features}
      style={actionStyle(action)}
    >
      {features ? (
        <p>
          What speaks for <ActionLabel names={run.actions} index={action} />
        </p>
      ) : (
        asSentence(
          unavailable ??
            `${background ? "On the right, what the agent sees. " : ""}What glows drives the choice`,
        )
      )}
      {features && (
        <dl className="figures">
          {Object.entries(features).map(([name, share]) => (
            <div key={name}>
              <dt className="truncate">{name}</dt>
              <dd>
                <SignedBar value={share} reach={reach} />
              </dd>
              <dd>{formatFixed(share)}</dd>
            </div>
          ))}
        </dl>
      )}
    </aside>
  );
}
