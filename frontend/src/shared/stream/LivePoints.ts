import type { Series } from "@/shared/api/types";
import { appendLater, emptySeries } from "./series";

/**
 * The newest streamed points of each metric, to be drawn after the history that REST gave.
 *
 * Memory is bounded without downsampling here. When a metric's newer half fills, the older half is
 * dropped and `refetch` is called, so the history always covers whatever is dropped next.
 */
export class LivePoints {
  private readonly halves = new Map<string, [older: Series, newer: Series]>();

  constructor(
    private readonly refetch: (name: string) => void,
    private readonly halfSize = 500,
  ) {}

  add(name: string, points: Series): void {
    const halves = this.halves.get(name) ?? [emptySeries(), emptySeries()];
    appendLater(halves[1], points);
    const full = halves[1].step.length >= this.halfSize;
    this.halves.set(name, full ? [halves[1], emptySeries()] : halves);
    if (full) this.refetch(name);
  }

  has(name: string): boolean {
    return this.halves.has(name);
  }

  of(name: string): Series[] {
    return this.halves.get(name) ?? [];
  }

  clear(): void {
    this.halves.clear();
  }
}
