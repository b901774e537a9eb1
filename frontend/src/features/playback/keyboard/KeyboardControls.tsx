import { Check } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef } from "react";
import type { RunViewProps } from "@/features/playback/subjects";
import { READABLE_MS, useSampledFrame } from "@/features/playback/useFrames";
import { useExtra } from "@/features/playback/usePlayback";
import { formatCount, formatPercent, formatValue, plural } from "@/shared/lib/format";
import { argmax } from "@/shared/lib/numbers";
import { isLongList } from "@/shared/lib/shortlist";
import { actionStyle } from "@/shared/lib/theme";
import type { Frame } from "@/shared/stream/frame";
import { ActionLabel } from "@/shared/ui/ActionLabel";
import { Button } from "@/shared/ui/Button";
import { ActionSlider } from "./ActionSlider";
import styles from "./KeyboardControls.module.css";
import { keyboardFor } from "./keys";

function ActionRating({ actions, frame: { rating, q_values } }: { actions: string[]; frame: Frame }) {
  if (!rating) return null;
  return (
    <div className="figures">
      <p className="truncate">
        {rating.rank === 1 ? (
          <b className={styles.agreed}>
            <Check /> The agent agrees
          </b>
        ) : (
          <>
            It prefers <ActionLabel names={actions} index={argmax(q_values)} /> by{" "}
            <b>{formatValue(rating.regret)}</b>
          </>
        )}
      </p>
      <p className="muted small">
        It agreed with {formatCount(rating.agreed)} of your {plural(rating.moves, "action")} (
        {formatPercent(rating.agreed / rating.moves)})
      </p>
    </div>
  );
}

const illegalNext = (frame: Frame | null) => frame?.extras?.ahead?.illegal ?? [];

/** The user chooses the actions for as long as this is mounted. The environment waits for their first key. */
export function KeyboardControls({ run, playback, onLeave }: RunViewProps & { onLeave: () => void }) {
  const { actions, environment } = run;
  const { request, speed, speedAfterHold } = playback;
  const keyboard = useMemo(() => keyboardFor(actions, environment.title), [actions, environment.title]);
  const frame = useSampledFrame(playback.frames, READABLE_MS);
  const illegal = illegalNext(frame);
  const isLong = isLongList(actions.length);
  const pad = useRef<HTMLElement>(null);
  const pressed = useRef<string[]>([]);
  useExtra(playback, "ahead");

  const handBack = useEffectEvent(() => {
    if (playback.source.view !== "play") return;
    request({ type: "steer", action: null });
    request({ type: "pace", speed: speedAfterHold });
  });
  useEffect(() => {
    pad.current!.focus({ preventScroll: true });
    request({ type: "pace", speed: 0 });
    return () => handBack();
  }, [request]);

  function step(action: number) {
    // The server would let the agent act instead, which a slip of the finger should not cause.
    if (!illegalNext(playback.frames.get()).includes(action)) request({ type: "step", action });
  }

  function press(action: number | undefined) {
    if (action === undefined) return;
    if (keyboard.idle === undefined) return step(action);
    request({ type: "steer", action });
    if (speed === 0) request({ type: "pace", speed: speedAfterHold });
  }

  function release(key?: string) {
    pressed.current = key === undefined ? [] : pressed.current.filter((each) => each !== key);
    if (keyboard.idle === undefined) return;
    request({ type: "steer", action: keyboard.actionOf(pressed.current) ?? keyboard.idle });
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, type, target, ctrlKey, metaKey, altKey } = event;
    if (type === "keyup" && pressed.current.includes(key)) release(key);
    if (
      event.defaultPrevented ||
      ctrlKey ||
      metaKey ||
      altKey ||
      (target as Element).closest("input, textarea, dialog")
    )
      return;
    // Only keydown: the keyup of an Escape that closed a dialog arrives outside that dialog.
    if (key === "Escape" && type === "keydown") return onLeave();
    if (!keyboard.uses(key)) return;
    event.preventDefault();
    if (type === "keyup") return;
    if (!pressed.current.includes(key)) pressed.current.push(key);
    press(keyboard.actionOf(pressed.current));
  });
  const onBlur = useEffectEvent(() => release());
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["keydown", "keyup"] as const) addEventListener(type, onKey, listening);
    addEventListener("blur", onBlur, listening);
    return () => listening.abort();
  }, []);

  return (
    <section ref={pad} className={styles.controls} aria-label="Your controls" tabIndex={-1}>
      <header>
        {frame?.rating ? (
          <ActionRating actions={actions} frame={frame} />
        ) : (
          <div>
            <b>Your turn</b>
            <p className="muted small">
              {isLong
                ? "Slide to an action, and take it."
                : keyboard.idle === undefined
                  ? "Each key takes one step."
                  : "The episode goes on at your first key."}
            </p>
          </div>
        )}
        <Button onClick={onLeave} title="Or press Escape">
          Hand back
        </Button>
      </header>
      {isLong ? (
        <ActionSlider actions={actions} illegal={illegal} onTake={step} />
      ) : (
        <div className={`row small ${styles.keys}`}>
          {actions.map(
            (name, action) =>
              keyboard.hasButton(action) && (
                <button
                  key={action}
                  type="button"
                  style={actionStyle(action)}
                  data-made={Boolean(frame?.rating) && frame?.action === action}
                  aria-disabled={illegal.includes(action)}
                  title={illegal.includes(action) ? "Illegal in this state" : undefined}
                  tabIndex={-1}
                  onPointerDown={({ currentTarget, pointerId }) => {
                    currentTarget.setPointerCapture(pointerId);
                    press(action);
                  }}
                  onLostPointerCapture={() => release()}
                >
                  <kbd>{keyboard.hintOf(action)}</kbd> {name}
                </button>
              ),
          )}
        </div>
      )}
    </section>
  );
}
