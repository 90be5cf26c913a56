// A caller's model near some parameters, on the rows in hand. Its calls are nearly all the cost of a fit, and the trials
// that choose a step have already made those that the differences need. So the latest are remembered.

import { tabulate } from "../../core/numbers.js";

/** Gives some values on certain rows, column after column. They last until its next call. */
export type Model = (θ: readonly number[]) => Float64Array;

export type ModelOn = (x: readonly Float64Array[], rows: number) => Model;

/** Copies values, and tells whether they differ from those that they replace. */
function replace(old: Float64Array | number[], values: ArrayLike<number>): boolean {
  let i = 0;
  while (i < old.length && Object.is(old[i], values[i])) i++;
  const differs = i < old.length;
  for (; i < old.length; i++) old[i] = values[i];
  return differs;
}

/** It works on copies, because a callback that calls `fit` may move the workspace. */
export class Neighbourhood {
  readonly values: Float64Array;
  readonly scratch: Float64Array;
  readonly θ: number[];
  private readonly x: readonly Float64Array[];
  private readonly f: Model;
  private readonly jacobian?: Model;
  private claimed?: Float64Array;
  /** The values at two offsets to each parameter, and those offsets. */
  private readonly samples: readonly Float64Array[];
  private readonly offsets: number[];
  private known = false;

  constructor(
    f: ModelOn,
    jacobian: ModelOn | undefined,
    readonly rows: number,
    [inputs, p, outputs]: readonly number[],
  ) {
    const size = rows * outputs;
    // One allocation costs as much as a call on fifty rows.
    const all = new Float64Array((2 * p + 2) * size + inputs * rows);
    let used = 0;
    const take = (length: number): Float64Array => all.subarray(used, (used += length));
    this.values = take(size);
    this.scratch = take(size);
    this.samples = tabulate(2 * p, () => take(size));
    this.x = tabulate(inputs, () => take(rows));
    this.θ = tabulate(p, () => NaN);
    this.offsets = tabulate(2 * p, () => NaN);
    this.f = f(this.x, rows);
    this.jacobian = jacobian?.(this.x, rows);
  }

  moveTo(x: readonly Float64Array[], θ: readonly number[]): this {
    if (replace(this.θ, θ)) this.known = false;
    for (let k = 0; k < x.length; k++) if (replace(this.x[k], x[k])) this.known = false;
    if (this.known) return this;
    this.values.set(this.f(θ));
    for (let j = 0; j < this.offsets.length; j++) this.offsets[j] = NaN;
    [this.claimed, this.known] = [undefined, true];
    return this;
  }

  /** The caller's Jacobian, if there is one, for each output in turn. */
  claim(): Float64Array | undefined {
    return (this.claimed ??= this.jacobian?.(this.θ));
  }

  /** The values with an offset to parameter k. They last until others are asked for in that slot, 0 or 1. */
  beside(k: number, slot: number, by: number): Float64Array {
    const j = 2 * k + slot;
    if (this.offsets[j] !== by) {
      const moved = this.θ.slice();
      moved[k] += by;
      this.samples[j].set(this.f(moved));
      this.offsets[j] = by;
    }
    return this.samples[j];
  }

  /** A sum of multiples of the changes to u and to v, in some entries of the scratch. */
  combine(
    a: number,
    u: Float64Array,
    b: number,
    v: Float64Array,
    start = 0,
    end = u.length,
  ): Float64Array {
    const { values, scratch } = this;
    for (let i = start; i < end; i++) scratch[i] = a * (u[i] - values[i]) + b * (v[i] - values[i]);
    return scratch;
  }
}
