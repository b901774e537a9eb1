/** How fast a view plays, as a multiple of real time: 0 holds still, and null is its normal pace. */
export interface Pace {
  /** The view and episode that it is for. Changing either resets the pace; changing the checkpoint does not. */
  viewKey: string;
  speed: number | null;
  /** The speed to return to after a hold. */
  speedAfterHold: number | null;
}

export const normalPace = (viewKey: string): Pace => ({ viewKey, speed: null, speedAfterHold: null });

/** The server repeats the speed every second, so an unchanged pace stays the same object. */
export function withSpeed(pace: Pace, viewKey: string, speed: number | null): Pace {
  const before = pace.viewKey === viewKey ? pace : normalPace(viewKey);
  if (speed === before.speed) return before;
  return { viewKey, speed, speedAfterHold: speed === 0 ? before.speedAfterHold : speed };
}
