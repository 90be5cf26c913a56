import type { SourceColumn } from "../data/selection.js";
import type { Callback, Input } from "./bases/terms.js";

/** The first feature that a callback fills, and the sources that it reads. */
export interface Placement {
  readonly first: number;
  readonly reads: readonly number[];
}

/** Numbers the columns that equations read: those of the callbacks, then the sources, selected from x. */
export class Features {
  readonly sources: SourceColumn[] = [];
  readonly callbacks = new Map<Callback, Placement>();
  readonly computed: number = 0;
  private readonly positions = new Map<number | string, number>();

  constructor(inputs: readonly Input[]) {
    for (const { callback } of inputs) {
      if (!callback || this.callbacks.has(callback)) continue;
      const reads = callback.reads.map((predictor) => this.sourceOf(predictor));
      this.callbacks.set(callback, { first: this.computed, reads });
      this.computed += callback.width;
    }
  }

  /** The feature that an input is. A column of x becomes a source when it is first asked for. */
  of(input: Input): number {
    const placed = input.callback && this.callbacks.get(input.callback);
    return placed ? placed.first + input.column : this.computed + this.sourceOf(input);
  }

  private sourceOf({ column, levels, open, absorbed }: SourceColumn): number {
    const key = levels ? JSON.stringify([column, open ? null : levels, absorbed]) : column;
    if (!this.positions.has(key))
      this.positions.set(key, this.sources.push({ column, levels, open, absorbed }) - 1);
    return this.positions.get(key) as number;
  }
}
