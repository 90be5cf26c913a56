// A least-squares factor in coordinates that follow a working set of constraints.

import { norm, tabulate } from "../../core/numbers.js";

/** A sum that keeps less than this share of its terms is taken for an exact zero, by which dependent constraints are known. */
const CANCELLED = 1e-12;

function sumOrZero(a: number, b: number): number {
  return Math.abs(a + b) > CANCELLED * Math.abs(a) ? a + b : 0;
}

/**
 * The columns are m independent directions, each with all that changes along it:
 *
 * ```text
 *   rows 0 to m       the residual Rx − z, in an orthonormal basis
 *   rows m to end     the combinations of x that may be constrained
 *   the last m rows   x itself, for columns of R that have unit length
 * ```
 *
 * The first `free` columns change no combination that is held, and are upper triangular in the residual's rows. Each of the
 * others changes just one that is held. To hold or to release one takes O(m) plane rotations. Nothing is allocated after
 * construction, so that many small problems can share a tableau.
 */
export class Tableau {
  readonly columns: Float64Array[];
  /** The present x, in the same rows. */
  readonly point: Float64Array;
  /** For each row of the point, the size of all that was added to it, which bounds its rounding. */
  readonly sizes: Float64Array;
  /** What `project` found, and the same sizes for that. */
  readonly direction: Float64Array;
  readonly directionSizes: Float64Array;
  /** What `deviation` found. */
  readonly spread: Float64Array;
  /** The row that each column from `free` on holds. */
  readonly held: Int32Array;
  readonly m: number;
  readonly end: number;
  free = 0;

  /** @param initial The columns for no constraint. They may be dependent, if enough is held before the first solve. */
  constructor(private readonly initial: readonly Float64Array[]) {
    const [{ length }] = initial;
    const vector = (): Float64Array => new Float64Array(length);
    this.m = initial.length;
    this.end = length - this.m;
    this.columns = initial.map(vector);
    [this.point, this.sizes, this.direction, this.directionSizes, this.spread] = tabulate(
      5,
      vector,
    );
    this.held = new Int32Array(this.m);
  }

  reset(origin: Float64Array): void {
    for (let j = 0; j < this.m; j++) this.columns[j].set(this.initial[j]);
    for (let i = 0; i < origin.length; i++) this.sizes[i] = Math.abs((this.point[i] = origin[i]));
    this.free = this.m;
  }

  /** Whether a row can change while those that are held do not. */
  varies(row: number): boolean {
    for (let j = 0; j < this.free; j++) if (this.columns[j][row] !== 0) return true;
    return false;
  }

  /** Takes a row that varies to a value, and keeps it there. Rotations gather its free entries into the last free column. */
  hold(row: number, value: number): void {
    const { columns, m } = this;
    const last = --this.free;
    for (let j = 0; j < last; j++) {
      const left = columns[j];
      const right = columns[j + 1];
      if (left[row] === 0) continue;
      if (right[row] === 0) {
        columns[j] = right;
        columns[j + 1] = left;
      } else {
        const length = Math.hypot(left[row], right[row]);
        const c = right[row] / length;
        const s = left[row] / length;
        for (let i = 0; i < left.length; i++) {
          const a = left[i];
          const b = right[i];
          left[i] = i < m ? c * a - s * b : sumOrZero(c * a, -s * b);
          right[i] = i < m ? s * a + c * b : sumOrZero(s * a, c * b);
        }
      }
      this.annihilate(j, j + 1);
    }
    this.exchange(last, row, value);
  }

  /** Makes a column that is not free hold another row, which no free column changes. */
  exchange(p: number, row: number, value: number): void {
    const { columns, point, sizes, m } = this;
    const pivot = columns[p];
    for (let j = this.free; j < m; j++) {
      const column = columns[j];
      if (j === p || column[row] === 0) continue;
      const factor = -column[row] / pivot[row];
      for (let i = 0; i < column.length; i++)
        column[i] = i < m ? column[i] + factor * pivot[i] : sumOrZero(column[i], factor * pivot[i]);
      const scale = 1 / this.lengthOf(column);
      for (let i = 0; i < column.length; i++) column[i] *= scale;
    }
    const step = (value - point[row]) / pivot[row];
    for (let i = 0; step !== 0 && i < point.length; i++) {
      point[i] += step * pivot[i];
      sizes[i] += Math.abs(step * pivot[i]);
    }
    point[row] = value;
    this.held[p] = row;
  }

  /** Frees column j. */
  release(j: number): void {
    const { columns, held, free } = this;
    [columns[free], columns[j]] = [columns[j], columns[free]];
    held[j] = held[free];
    for (let i = free + 1; i < this.m; i++) this.annihilate(free, i);
    this.free++;
  }

  /** Finds the combination of free columns that, added to a vector, leaves the least residual. */
  project(vector: Float64Array): void {
    const { direction, directionSizes } = this;
    for (let i = 0; i < direction.length; i++) direction[i] = directionSizes[i] = 0;
    for (let j = this.free - 1; j >= 0; j--) {
      const column = this.columns[j];
      const factor = -(vector[j] + direction[j]) / column[j];
      for (let i = 0; i <= j; i++) direction[i] += factor * column[i];
      for (let i = this.m; i < column.length; i++) {
        direction[i] += factor * column[i];
        directionSizes[i] += Math.abs(factor * column[i]);
      }
    }
  }

  /** Moves the point by a share of that. */
  advance(share: number): void {
    const { point, sizes, direction, directionSizes } = this;
    for (let i = 0; i < point.length; i++) {
      point[i] += share * direction[i];
      sizes[i] += share * directionSizes[i];
    }
  }

  /** A row's unscaled standard error, which is the norm of R⁻ᵀ times its free entries. */
  deviation(row: number): number {
    const { spread, free } = this;
    for (let j = 0; j < free; j++) {
      const column = this.columns[j];
      let sum = column[row];
      for (let i = 0; i < j; i++) sum -= column[i] * spread[i];
      spread[j] = sum / column[j];
    }
    return norm(spread, free);
  }

  /** The norm of a vector's x. */
  lengthOf(vector: Float64Array): number {
    return norm(vector, this.m, this.end);
  }

  /** Rotates rows j and i of the residual, to clear entry i of column j. Earlier columns are zero in both. */
  private annihilate(j: number, i: number): void {
    const { columns, m } = this;
    const first = columns[j];
    if (first[i] === 0) return;
    const length = Math.hypot(first[j], first[i]);
    const c = first[j] / length;
    const s = first[i] / length;
    for (let k = j + 1; k <= m; k++) {
      const column = k < m ? columns[k] : this.point;
      const a = column[j];
      column[j] = c * a + s * column[i];
      column[i] = c * column[i] - s * a;
    }
    first[j] = length;
    first[i] = 0;
  }
}
