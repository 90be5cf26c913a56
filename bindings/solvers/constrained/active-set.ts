// The primal active-set method for min ‖Rx − z‖ with limits on combinations of x. R may be singular.

import { UPDATE_ERROR } from "../../core/error-model.js";
import { NumericalError } from "../../core/errors.js";
import { norm } from "../../core/numbers.js";
import { Tableau } from "./tableau.js";

/** A fresh start nearly always confirms the working set at once. One that still changes does so within rounding. */
const MAX_STARTS = 6;

/** For each row, after so many changes the choice goes by Bland's rule, which cannot cycle, and after so many it ends. */
const [GREEDY_CHANGES, MAX_CHANGES] = [5, 500];

export interface Dependence {
  /** Rows that leave the free columns independent, if they are held at zero. */
  readonly dropped: readonly number[];
  /** The share of a combination of columns that is only rounding. */
  readonly tolerance: number;
  readonly maxRank: number;
}

/**
 * As in Lawson and Hanson's method, a column is freed only if it is independent of the free ones. So every subproblem
 * has one solution, whatever the rank. A dependent term is held at zero, as if by a limit that it may leave either way.
 */
export class ActiveSet extends Tableau {
  /** The problem, by row: the point at x = 0, and the limits. The caller fills these in. */
  readonly origin = this.point.slice();
  readonly lower = this.point.slice();
  readonly upper = this.point.slice();
  /** The values at which the next start holds its rows, and NaN for the others. */
  private readonly working = this.point.slice();
  /** Of the columns of R: one, or zero. */
  private readonly lengths: number[];
  private changes = 0;

  /** @param conflict Makes the error for rows whose limits cannot all hold. */
  constructor(
    columns: readonly Float64Array[],
    private readonly dependence: Dependence,
    private readonly conflict: (rows: number[]) => Error,
  ) {
    super(columns);
    this.lengths = columns.map((column) => norm(column, this.m));
  }

  /** Leaves the point at a minimum. Updates carry the rounding of all the points on the way, so it starts afresh from the last. */
  solve(): void {
    const { working, point, held, m, end } = this;
    working.fill(NaN);
    for (const row of this.dependence.dropped) working[row] = 0;
    this.changes = 0;
    for (let start = 0, before = -1; start < MAX_STARTS && this.changes > before; start++) {
      before = this.changes;
      this.reset(this.origin);
      for (let row = end - 1; row >= m; row--) {
        if (!Number.isNaN(working[row]) && this.varies(row)) this.hold(row, working[row]);
        working[row] = NaN;
      }
      this.becomeFeasible();
      while (this.releaseBest()) this.descend();
      for (let j = this.free; j < m; j++) working[held[j]] = point[held[j]];
    }
    this.holdTouching();
  }

  /** −1 or 1 if a row is at its lower or upper limit, to within its rounding, and otherwise 0. */
  sideOf(row: number): number {
    const slack = UPDATE_ERROR * this.sizes[row];
    const [above, below] = [this.point[row] - this.lower[row], this.upper[row] - this.point[row]];
    return Math.min(above, below) > slack ? 0 : above <= below ? -1 : 1;
  }

  /** The size of the terms that cancel in the residual. */
  size(): number {
    const { point, lengths, m, end } = this;
    let squares = 0;
    for (let k = 0; k < m; k++) squares += (lengths[k] * point[end + k]) ** 2;
    return norm(this.origin, m) + Math.sqrt(squares);
  }

  /** A bound on ‖R⁻¹‖ for the free columns, which are often far better conditioned than all together. */
  inverseNorm(): number {
    let squares = 0;
    for (let k = 0; k < this.m; k++)
      squares += (this.lengths[k] * this.deviation(this.end + k)) ** 2;
    return Math.sqrt(squares);
  }

  /** Leaves in `direction` what remains of column j after its fit on the free ones. */
  remainderOf(j: number): Float64Array {
    const { direction, columns } = this;
    this.project(columns[j]);
    for (let i = 0; i < direction.length; i++) direction[i] += columns[j][i];
    return direction;
  }

  /** The limit that a value breaks by more than the rounding of terms of some size, or NaN. */
  private broken(row: number, value: number, size: number): number {
    const slack = UPDATE_ERROR * size;
    if (value < this.lower[row] - slack) return this.lower[row];
    return value > this.upper[row] + slack ? this.upper[row] : NaN;
  }

  /** Whether the row that column j holds allows a step along it of this sign. */
  private allows(j: number, sign: number): boolean {
    const row = this.held[j];
    return sign * Math.sign(this.columns[j][row]) > 0
      ? this.point[row] < this.upper[row]
      : this.point[row] > this.lower[row];
  }

  private count(): void {
    if (++this.changes > MAX_CHANGES * this.end)
      throw new NumericalError("the constraints are too nearly dependent to tell which are active");
  }

  /**
   * Holds each violated row in turn, and minimises under those. One that the held rows determine takes the place of the
   * first of them that can give way, which is Bland's rule. If none can, they prove that there is no solution.
   */
  private becomeFeasible(): void {
    const { point, sizes, columns, held, m, end } = this;
    for (;;) {
      this.project(point);
      this.advance(1);
      let [row, limit] = [m - 1, NaN];
      while (Number.isNaN(limit) && ++row < end) limit = this.broken(row, point[row], sizes[row]);
      if (row === end) return;
      if (this.varies(row)) {
        this.count();
        this.hold(row, limit);
        continue;
      }
      const involved = [row];
      let [pivot, size] = [-1, sizes[row]];
      for (let j = this.free; j < m; j++) {
        const sign = Math.sign(columns[j][row]) * Math.sign(limit - point[row]);
        if (sign === 0) continue;
        involved.push(held[j]);
        size += Math.abs(columns[j][row] / columns[j][held[j]]) * sizes[held[j]];
        if (this.allows(j, sign) && (pivot < 0 || held[j] < held[pivot])) pivot = j;
      }
      // It is known no better than the rows that determine it.
      if (Number.isNaN(this.broken(row, point[row], size))) {
        sizes[row] = size;
        continue;
      }
      if (pivot < 0) throw this.conflict(involved);
      this.count();
      this.exchange(pivot, row, limit);
    }
  }

  /** Goes towards the minimum over the free columns, and holds each row that stops the way. */
  private descend(): void {
    const { point, sizes, direction, directionSizes, m, end } = this;
    for (;;) {
      this.project(point);
      let [share, blocking, value] = [1, -1, 0];
      for (let row = m; row < end; row++) {
        const change = direction[row];
        const limit = this.broken(row, point[row] + change, sizes[row] + directionSizes[row]);
        if (change === 0 || limit !== (change < 0 ? this.lower : this.upper)[row]) continue;
        const reach = Math.max((limit - point[row]) / change, 0);
        if (reach < share) [share, blocking, value] = [reach, row, limit];
      }
      this.advance(share);
      if (blocking < 0) return;
      this.hold(blocking, value);
    }
  }

  /**
   * Frees the column that would take most from the residual, if any would take more than rounding. That is its multiplier
   * over its distance from the free ones, and does not depend on units.
   *
   * @param fromLimits Whether it may leave a limit, and not only bring back a dropped term.
   */
  private releaseBest(fromLimits = true): boolean {
    const { point, columns, held, free, m } = this;
    const { dropped, tolerance, maxRank } = this.dependence;
    if (free >= maxRank) return false;
    const greedy = this.changes < GREEDY_CHANGES * this.end;
    const residual = norm(point, m - free, free);
    const noise = UPDATE_ERROR * this.size();
    let [best, most] = [-1, -Infinity];
    for (let j = free; j < m; j++) {
      const column = columns[j];
      let slope = 0;
      for (let i = free; i < m; i++) slope += column[i] * point[i];
      const distance = norm(column, m - free, free);
      // A dropped term that is at no limit comes back as soon as it is independent, even for no gain.
      const wanted =
        (this.allows(j, 1) && this.allows(j, -1)) ||
        (fromLimits &&
          Math.abs(slope) > noise * distance + UPDATE_ERROR * residual &&
          this.allows(j, -slope));
      const gain = greedy ? Math.abs(slope) / distance : -held[j];
      if (!(wanted && gain > most && distance > tolerance)) continue;
      if (dropped.length === 0 || distance > tolerance * this.lengthOf(this.remainderOf(j)))
        [best, most] = [j, gain];
    }
    if (best < 0) return false;
    this.count();
    this.release(best);
    return true;
  }

  /** A limit with a multiplier of zero is met only to rounding. It is held too, if that moves the fit by no more. */
  private holdTouching(): void {
    const { point, lower, upper } = this;
    const noise = UPDATE_ERROR * this.size();
    for (let row = this.m; row < this.end; row++) {
      const limit = point[row] - lower[row] <= upper[row] - point[row] ? lower[row] : upper[row];
      if (!Number.isFinite(limit) || !this.varies(row)) continue;
      if (Math.abs(point[row] - limit) > noise * this.deviation(row)) continue;
      this.hold(row, limit);
      this.becomeFeasible();
      // The limit may tie a dropped term to one that the data determine.
      while (this.dependence.dropped.length > 0 && this.releaseBest(false)) this.descend();
    }
  }
}
