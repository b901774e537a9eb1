import type { Run, StateView } from "@/shared/api/types";
import { formatFixed } from "@/shared/lib/format";
import { markIfTiny } from "@/shared/lib/pictures";
import { scrollingList } from "@/shared/lib/scrolling";
import styles from "./inspection.module.css";

interface StatePictureProps {
  run: Run;
  state: StateView;
  label: string;
  /** Of stacked frames, show only the last. */
  newest?: boolean;
}

export function StatePicture({ run, state: { picture, frames }, label, newest }: StatePictureProps) {
  if (run.config.observation.kind === "state") {
    return (
      <img
        className={styles.scene}
        src={picture}
        alt={label}
        data-family={run.environment.family}
        onLoad={markIfTiny}
      />
    );
  }
  // The picture is a strip of frames, and each <img> is cropped to one of them.
  const shown = [...Array(frames).keys()].slice(newest ? -1 : 0);
  return (
    <span className={styles.frames} role="img" aria-label={label}>
      {shown.map((frame) => (
        <img
          key={frame}
          src={picture}
          alt=""
          onLoad={({ currentTarget: image }) => {
            image.style.aspectRatio = `${image.naturalWidth / frames} / ${image.naturalHeight}`;
          }}
          style={{ objectPosition: `${(100 * frame) / (frames - 1 || 1)}%` }}
        />
      ))}
    </span>
  );
}

export function Features({ state: { features } }: { state: StateView }) {
  if (!features) return null;
  return (
    <dl className={`small figures ${styles.features}`} {...scrollingList(Object.keys(features).length)}>
      {Object.entries(features).map(([name, value]) => (
        <div key={name}>
          <dt className="muted truncate">{name}</dt>
          <dd>{Number.isInteger(value) ? value : formatFixed(value)}</dd>
        </div>
      ))}
    </dl>
  );
}
