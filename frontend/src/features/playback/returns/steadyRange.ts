import { padded } from "@/shared/lib/distributions";
import { extentOf, type Range } from "@/shared/lib/numbers";

const MEMORY_MS = 6000;
const MARGIN = 0.05;
/** Room to spare on the side that overflowed, or a drifting distribution would drag the axis along. */
const HEADROOM = 0.2;
const LEAST_USED = 0.6;

/**
 * The range for an axis, given the one that each frame needs.
 * It stays as it is until a frame does not fit, or until much of it has been empty for some seconds.
 */
export function steadyRange() {
  let recent: { needed: Range; time: number }[] = [];
  let range: Range | undefined;
  return (needed: Range, time: number): Range => {
    recent = [...recent.filter((each) => time - each.time < MEMORY_MS), { needed, time }];
    const used = extentOf(recent.flatMap((each) => each.needed));
    const width = used[1] - used[0];
    if (!range || width < LEAST_USED * (range[1] - range[0])) range = padded(used, MARGIN);
    const [low, high] = padded(used, HEADROOM);
    range = [needed[0] < range[0] ? low : range[0], needed[1] > range[1] ? high : range[1]];
    return range;
  };
}
