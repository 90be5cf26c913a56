// The triangular factor of the columns that are free to move, as they come and go.

import {
  dot,
  householderUpdate,
  solveNormal,
  solveUpper,
  solveUpperTransposed,
} from "../../../core/blas.js";
import { ROUNDOFF } from "../../../core/error-model.js";
import { Panel } from "../../../core/panel.js";
import { heap, scoped } from "../../../core/workspace.js";

/** A pivot under this share of its column has lost too many digits to subtraction, and is found by reflections. */
const LEAST_BORDERED_PIVOT = 1e-2;

/** R with RᵀR = AᵀA + D², for some columns of A and a diagonal D. It allocates. */
export class ActiveFactor {
  /** The columns, in the order of R. */
  readonly members: number[] = [];
  private readonly r: Panel;
  private readonly work: Panel;

  /** @param diagonal D, for every column. Whoever changes it must `refactor`. */
  constructor(
    private readonly columns: Panel,
    private readonly norms: Float64Array,
    private readonly diagonal: Float64Array,
  ) {
    this.r = Panel.allocate(columns.count, columns.count);
    this.work = Panel.allocate(1, columns.count);
  }

  get triangle(): Panel {
    const { length } = this.members;
    return new Panel(this.r.at, length, length, this.r.stride);
  }

  /** Of column j with its entry of D. */
  normOf(j: number): number {
    return Math.hypot(this.norms[j], this.diagonal[j]);
  }

  /**
   * From the columns themselves. A dependent one gets a pivot the size of its rounding error. Newton's step is then a
   * very long one along the null vector, which ends where some coefficient reaches zero: the exchange that is wanted.
   */
  refactor(): void {
    const { members, columns, triangle: r } = this;
    if (members.length === 0) return;
    scoped(() => {
      const chosen = Panel.allocate(members.length, columns.length);
      members.forEach((j, i) => {
        chosen.copy(i, columns, j);
        r.view(i).fill(0)[i] = this.diagonal[j];
      });
      householderUpdate(columns.length, chosen, r);
    });
    members.forEach((j, i) => {
      const least = ROUNDOFF * this.normOf(j);
      if (Math.abs(r.get(i, i)) < least) r.set(i, i, least);
    });
  }

  /** By bordering, as in Cholesky's method. */
  append(j: number): void {
    const { members, columns, r, work } = this;
    const n = members.length;
    for (let i = 0; i < n; i++)
      work.set(0, i, dot(columns.length, columns.address(members[i]), columns.address(j)));
    solveUpperTransposed(n, r, work.at);
    members.push(j);
    const whole = this.normOf(j);
    const pivot = Math.sqrt(whole * whole - dot(n, work.at, work.at));
    if (!(pivot > LEAST_BORDERED_PIVOT * whole)) return this.refactor();
    for (let i = 0; i < n; i++) r.set(i, n, work.get(0, i));
    r.set(n, n, pivot);
  }

  /** Takes out the member at some position, and restores the triangle by Givens rotations. */
  remove(position: number): void {
    const { members, r } = this;
    const memory = heap;
    members.splice(position, 1);
    const n = members.length;
    for (let i = 0; i <= n; i++) {
      const row = r.address(i) >>> 3;
      memory.copyWithin(row + position, row + position + 1, row + n + 1);
    }
    for (let i = position; i < n; i++) {
      const [upper, lower] = [r.address(i) >>> 3, r.address(i + 1) >>> 3];
      const length = Math.hypot(memory[upper + i], memory[lower + i]);
      const [cos, sin] = [memory[upper + i] / length, memory[lower + i] / length];
      for (let k = i; k < n; k++) {
        const above = memory[upper + k];
        memory[upper + k] = cos * above + sin * memory[lower + k];
        memory[lower + k] = cos * memory[lower + k] - sin * above;
      }
      memory[lower + i] = 0;
    }
  }

  /** (RᵀR)⁻¹g, for the g that has an entry for each member. The result is a view, valid until the next call. */
  solve(entryOf: (j: number) => number): Float64Array {
    const { members, r, work } = this;
    members.forEach((j, i) => work.set(0, i, entryOf(j)));
    solveNormal(members.length, r, work.at);
    return work.view(0, members.length);
  }

  /** As a share of its column. */
  leastPivot(): number {
    const share = (j: number, i: number): number => Math.abs(this.r.get(i, i)) / this.normOf(j);
    return this.members.reduce((least, j, i) => Math.min(least, share(j, i)), 1);
  }

  /** The columns of R⁻¹. It allocates. */
  inverse(): Panel {
    const n = this.members.length;
    const inverse = Panel.allocate(n, n);
    for (let i = 0; i < n; i++) {
      inverse.set(i, i, 1);
      solveUpper(i + 1, this.r, inverse.address(i));
    }
    return inverse;
  }
}
