/** How fast a view plays, as a multiple of the game's own speed: 0 holds still, and null is its normal pace. */
export interface Pace {
  /** The view and episode that it is for. It outlives a change of checkpoint, but not one of these. */
  show: string;
  speed: number | null;
  /** The last speed at which it moved. */
  speedAfterHold: number | null;
}

export const normalPace = (show: string): Pace => ({ show, speed: null, speedAfterHold: null });

/** The server repeats the speed every second, so an unchanged pace stays the same object. */
export function withSpeed(pace: Pace, show: string, speed: number | null): Pace {
  const before = pace.show === show ? pace : normalPace(show);
  if (speed === before.speed) return before;
  return { show, speed, speedAfterHold: speed === 0 ? before.speedAfterHold : speed };
}
