// An active-set method for the elastic net in a box, after Osborne, Presnell and Turlach.

import { axpy, dot, normOf, shift } from "../../../core/blas.js";
import { UPDATE_ERROR } from "../../../core/error-model.js";
import { NumericalError } from "../../../core/errors.js";
import { Panel } from "../../../core/panel.js";
import type { Box } from "../../../design/curves/curve.js";
import { ActiveFactor } from "./active-factor.js";

/** A path seldom needs two for each column. */
const STEPS_PER_COLUMN = 100;

/** Columns that tie under a penalty of more than so many times their rounding are as good as each other. */
const FAINT = 1024;

/**
 * Minimises ½‖z − Aβ‖² + Σ (l₁·uⱼ|βⱼ| + ½·l₂·uⱼ²βⱼ²) within a box.
 *
 * Zero and its bounds cut each coefficient's axis into segments, on which that is a quadratic. A coefficient is either
 * held exactly at the end of one, or free within it. Newton's step finds the minimum over those that are free, unless
 * one reaches an end first and is held. Then the one that most violates the optimality conditions is freed, until none does.
 * Each gradient comes from the residual itself, so every step also refines the last. A column's angle with the residual
 * changes by no more than that turns, so most of those at zero are known to be in order without a product. It allocates.
 */
export class ActiveSet {
  readonly beta: Float64Array;
  readonly factor: ActiveFactor;
  /** √l₂·u */
  readonly ridge: Float64Array;
  /** ‖z‖ + Σ |βⱼ|·‖aⱼ‖, the size of what cancels in the residual. */
  size = 0;
  residualNorm = 0;
  /** At the minimum, the columns that are held for no reason that rounding does not hide, as where λ is next to nothing. */
  readonly doubtful: number[] = [];
  private readonly columns: Panel;
  private readonly norms: Float64Array;
  /** And its direction. */
  private readonly residual: Panel;
  /** Room for a column less its fit on the free ones. */
  private readonly rest: Panel;
  /** The length of the path that the residual's direction has taken. */
  private turning = 0;
  /** Each column's cosine with the residual is at most this plus the turning. */
  private readonly cosines: Float64Array;
  /** The sign of each free coefficient's segment, and 0 for the others. */
  private readonly signs: Int8Array;
  private l1 = 0;
  private l2 = 0;

  /**
   * @param system The columns [A z].
   * @param scales u, which is 0 for a coefficient without a penalty.
   */
  constructor(
    private readonly system: Panel,
    private readonly scales: Float64Array,
    private readonly box: Box,
  ) {
    const m = system.count - 1;
    this.columns = system.slice(0, m);
    this.norms = new Float64Array(m + 1).map((_, j) => normOf(system, j));
    [this.beta, this.ridge] = [m, m].map((n) => new Float64Array(n));
    this.signs = new Int8Array(m);
    this.cosines = new Float64Array(m).fill(Infinity);
    this.residual = Panel.allocate(2, system.length);
    this.rest = Panel.allocate(1, system.length);
    this.factor = new ActiveFactor(this.columns, this.norms, this.ridge);
    this.startFrom(this.beta);
  }

  /** Moves to the nearest point of the box. */
  startFrom(start: Float64Array): void {
    const { beta, signs, box, factor } = this;
    factor.members.length = 0;
    start.forEach((value, j) => {
      beta[j] = Math.min(Math.max(this.norms[j] > 0 ? value : 0, box.lower[j]), box.upper[j]);
      signs[j] = beta[j] > box.lower[j] && beta[j] < box.upper[j] ? Math.sign(beta[j]) : 0;
      if (signs[j] !== 0) factor.members.push(j);
    });
    factor.refactor();
    this.measure();
  }

  /** It starts from the last minimum. Called again with the same penalty, it refines that. */
  minimise(l1: number, l2: number): void {
    this.l1 = l1;
    if (l2 !== this.l2) {
      this.l2 = l2;
      this.scales.forEach((scale, j) => (this.ridge[j] = Math.sqrt(l2) * scale));
      this.factor.refactor();
    }
    // Columns whose violation proved to be rounding error, since the step would not move them.
    const stuck = new Set<number>();
    for (let left = STEPS_PER_COLUMN * this.system.count, freed = -1; left > 0; left--) {
      const before = this.beta[freed];
      const complete = this.step();
      if (freed >= 0 && this.beta[freed] === before) stuck.add(freed);
      else if (freed >= 0) stuck.clear();
      freed = complete ? this.freeWorst(stuck) : -1;
      if (complete && freed < 0) return;
    }
    throw new NumericalError(
      "the penalised fit does not settle on its terms, as some are too nearly dependent. Use a larger λ.",
    );
  }

  /** At the minimum for an infinite l₁, the least l₁ for which it is still the minimum. */
  threshold(): number {
    return this.scales.reduce((most, scale, j) => {
      const pull = Math.abs(this.descent(j, this.correlate(j), 0));
      return scale > 0 && pull > this.roundingOf(j) ? Math.max(most, pull / scale) : most;
    }, 0);
  }

  private measure(): void {
    const { system, residual, beta, norms } = this;
    const [m, rows] = [beta.length, system.length];
    residual.copy(0, system, m);
    this.size = norms[m];
    for (let j = 0; j < m; j++) {
      if (beta[j] === 0) continue;
      axpy(rows, -beta[j], system.address(j), residual.at);
      this.size += Math.abs(beta[j]) * norms[j];
    }
    this.residualNorm = normOf(residual, 0);
    const unit = 1 / (this.residualNorm || 1);
    axpy(rows, -unit, residual.at, residual.address(1));
    this.turning += normOf(residual, 1);
    shift(rows, residual.at, unit, 0, residual.address(1));
  }

  /** aⱼᵀ(z − Aβ) */
  private correlate(j: number): number {
    const { system } = this;
    const product = dot(system.length, system.address(j), this.residual.at);
    this.cosines[j] = Math.abs(product) / this.norms[j] / this.residualNorm - this.turning;
    return product;
  }

  /** Minus the objective's derivative in βⱼ, given the pull of the residual, on the segment of some sign. */
  private slope(j: number, pull: number, sign: number, l1 = this.l1): number {
    const [scale, ridge, value] = [this.scales[j], this.ridge[j], this.beta[j]];
    return pull - (value && ridge * ridge * value) - (scale && sign * l1 * scale);
  }

  /** The same for the way in which a held coefficient can go downhill, or 0 if there is none. */
  private descent(j: number, pull: number, l1 = this.l1): number {
    const value = this.beta[j];
    const up = value < this.box.upper[j] ? this.slope(j, pull, value < 0 ? -1 : 1, l1) : 0;
    if (up > 0) return up;
    return value > this.box.lower[j] ? Math.min(this.slope(j, pull, value > 0 ? 1 : -1, l1), 0) : 0;
  }

  private roundingOf(j: number): number {
    return UPDATE_ERROR * this.norms[j] * this.size;
  }

  /** The end of a free coefficient's segment that lies in some direction. */
  private endOf(j: number, direction: number): number {
    const bound = direction > 0 ? this.box.upper[j] : this.box.lower[j];
    return this.signs[j] * direction < 0 && this.signs[j] * bound < 0 ? 0 : bound;
  }

  /** Returns whether it took the whole of Newton's step. */
  private step(): boolean {
    const { beta, signs, factor } = this;
    const { members } = factor;
    if (members.length === 0) return true;
    const step = factor.solve((j) => this.slope(j, this.correlate(j), signs[j]));
    const reachOf = (j: number, by: number): number =>
      by === 0 ? Infinity : (this.endOf(j, by) - beta[j]) / by;
    let share = 1;
    for (let i = 0; i < members.length; i++) share = Math.min(share, reachOf(members[i], step[i]));
    for (let i = members.length - 1; i >= 0; i--) {
      const j = members[i];
      const [end, moved] = [this.endOf(j, step[i]), beta[j] + share * step[i]];
      const held = reachOf(j, step[i]) <= share || (moved - end) * Math.sign(step[i]) > 0;
      beta[j] = held ? end : moved;
      if (!held) continue;
      signs[j] = 0;
      factor.remove(i);
    }
    this.measure();
    return share === 1;
  }

  /** Returns the column that it freed, or −1. Of columns that tie to within rounding, it takes the first. */
  private freeWorst(stuck: ReadonlySet<number>): number {
    const { beta, signs, norms, cosines, scales, turning, residualNorm, l1 } = this;
    const unclear: number[] = [];
    let [worst, most, direction] = [-1, 0, 0];
    for (let j = 0; j < beta.length; j++) {
      const rounding = this.roundingOf(j);
      const utmost = (cosines[j] + turning) * residualNorm;
      if ((utmost - most) * norms[j] + rounding < l1 * scales[j] && beta[j] === 0) continue;
      if (signs[j] !== 0 || norms[j] === 0) continue;
      const pull = this.correlate(j);
      const descent = this.descent(j, pull);
      if (Math.abs(descent) > most * norms[j] + rounding && !stuck.has(j)) {
        worst = j;
        most = Math.abs(descent) / norms[j];
        direction = descent;
      } else if (worst < 0 && this.mayDescend(j, pull, rounding)) unclear.push(j);
    }
    if (worst >= 0) return this.free(worst, direction);

    this.doubtful.length = 0;
    for (const j of unclear) {
      const { pull, rounding } = this.netPull(j);
      const descent = this.descent(j, pull);
      if (Math.abs(descent) > rounding && !stuck.has(j)) return this.free(j, descent);
      if (this.mayDescend(j, pull, rounding) && (scales[j] && l1 * scales[j]) < FAINT * rounding)
        this.doubtful.push(j);
    }
    return -1;
  }

  private mayDescend(j: number, pull: number, rounding: number): boolean {
    return this.descent(j, pull + rounding) !== 0 || this.descent(j, pull - rounding) !== 0;
  }

  /**
   * The pull on a held coefficient while the free ones make way for it. At their minimum that is the plain pull, but
   * the rounding of terms that cancel reaches it only through the part of its column that theirs do not explain.
   */
  private netPull(j: number): { pull: number; rounding: number } {
    const { system, factor, rest, ridge, norms, signs } = this;
    const rows = system.length;
    const shares = new Float64Array(norms.length);
    rest.copy(0, system, j);
    for (let round = 0; round < 2; round++) {
      factor
        .solve((i) => dot(rows, system.address(i), rest.at) - ridge[i] ** 2 * shares[i])
        .forEach((share, k) => {
          shares[factor.members[k]] += share;
          axpy(rows, -share, system.address(factor.members[k]), rest.at);
        });
    }
    let [pull, size] = [dot(rows, rest.at, this.residual.at), norms[j]];
    for (const i of factor.members) {
      pull -= shares[i] * this.slope(i, 0, signs[i]);
      size += Math.abs(shares[i]) * norms[i];
    }
    return {
      pull,
      rounding: UPDATE_ERROR * (size * this.residualNorm + normOf(rest, 0) * this.size),
    };
  }

  private free(j: number, direction: number): number {
    this.signs[j] = Math.sign(this.beta[j] || direction);
    this.factor.append(j);
    return j;
  }
}
