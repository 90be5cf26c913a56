// Barrodale and Roberts's simplex method, in revised form. It minimises Σ w·ρ(y − aᵀx) − gᵀx, where the check loss ρ
// has the slope τ above zero and τ − 1 below, and g stands for rows that have been set aside.
//
// Every row outside the basis has a side, even if its residual is zero. The vertex is a minimum if the residuals
// agree with the sides, and no edge leads down.

import { NumericalError } from "../../core/errors.js";
import { scoped } from "../../core/workspace.js";
import { fieldOf, noise, RESPONSE, type RowList, WEIGHT } from "../../linalg/row-list.js";
import { slopeOn } from "../../passes/tiles/shortlist.js";
import type { Candidate } from "../../passes/violated-rows.js";
import { ARTIFICIAL, Basis, type Point } from "./basis.js";
import { Breakpoints } from "./breakpoints.js";
import { Matrix } from "./matrix.js";

export interface Program {
  readonly rows: RowList;
  readonly τ: number;
  /** g */
  readonly score: Float64Array;
  readonly start: Float64Array;
  /** The unknowns that stay at their start. */
  readonly fixed: readonly number[];
  /** An edge that gains nothing is not taken if it changes some fitted value by more than this. */
  readonly reach?: number;
  /** That of a program with the first of these rows, to go on from. */
  readonly basis?: Int32Array;
}

export interface Vertex extends Candidate {
  readonly basis: Int32Array;
  /** Σ w·ρ over the program's own rows. */
  readonly loss: number;
  /** Whether rounding x to doubles leaves most rows next to no digits of their y or their residual. */
  readonly swamped: boolean;
  /** The size of each row's residual. */
  readonly gaps: Float64Array;
}

const { EPSILON } = Number;

/** What a slope may lose to rounding, relative to its terms. */
const FLAT = 8 * EPSILON;

/** A residual that is this small beside its terms is computed again in double-double. */
const CANCELLED = 2 ** -24;

/** And one that is still this small is zero. */
const TIED = 2 ** -26 * EPSILON;

/** Rounding leaves a number that is this small beside the terms of its row fewer than three digits. */
const SWAMPED = 2 ** 10 * EPSILON;

/** Sound problems take two or three. */
const MAX_RESTARTS = 200;

/** A ray may be an effect of the rounding that pivots pile up. So for this many restarts, rays must be found again. */
const SECOND_LOOKS = 8;

export function solveProgram(program: Program): Vertex {
  return scoped(() => new Simplex(program).solve());
}

class Simplex {
  private readonly a: Matrix;
  private readonly y: Float64Array;
  readonly weights: Float64Array;
  private readonly basis: Basis;
  private readonly breakpoints: Breakpoints;

  /** ±1, or 0 for a row of the basis. */
  readonly sides: Int8Array;
  /** Each residual times its side. */
  readonly gaps: Float64Array;
  /** For each edge, how fast the rows outside the basis lower the objective along it. */
  private readonly multipliers: Float64Array;
  /** What the score g + Σ w·ψ·a of those rows has gained since the multipliers were brought up to date. */
  private readonly pending: Float64Array;
  /** The size of the terms of that score. */
  private readonly masses: Float64Array;
  /** The places of the basis that may not change. */
  private readonly frozen: Uint8Array;
  /** The places whose artificial equation has yet to be tried. */
  private readonly untried: Uint8Array;
  private ray: Float64Array | null = null;
  /** How far the last step went, as measured by the lengths of the edges. */
  private stride = Infinity;
  private draws = 0;

  constructor(private readonly program: Program) {
    const m = program.start.length;
    const a = (this.a = new Matrix(program.rows, m));
    this.y = fieldOf(program.rows, RESPONSE);
    this.weights = fieldOf(program.rows, WEIGHT);
    this.breakpoints = new Breakpoints(a.rows);
    this.sides = new Int8Array(a.rows).fill(1);
    this.gaps = new Float64Array(a.rows);
    this.multipliers = new Float64Array(m);
    this.pending = new Float64Array(m);
    this.masses = new Float64Array(m);
    this.frozen = new Uint8Array(m);
    const rows = program.basis?.slice() ?? new Int32Array(m).fill(ARTIFICIAL);
    this.basis = new Basis(a, rows);
    this.untried = new Uint8Array(m);
  }

  /** Only a vertex that is found to be a minimum from the data themselves is returned, with no pivot since. */
  solve(): Vertex {
    const { basis, program } = this;
    const patience = 100 + 20 * basis.rows.length;
    for (let restarts = 0; restarts < MAX_RESTARTS; restarts++) {
      basis.invert();
      if (restarts < SECOND_LOOKS) this.thaw();
      const point = basis.solve(this.y, program.start);
      const measures = this.takeSides(point);
      this.computeMultipliers();
      let pivots = 0;
      for (let p; pivots < patience && (p = this.price()) >= 0;) if (this.descend(p)) pivots++;
      if (pivots > 0) continue;
      const { ray, gaps } = this;
      return { x: point.high, sizes: point.sizes, ray, basis: basis.rows, gaps, ...measures };
    }
    throw new NumericalError(
      "the simplex method does not converge. The terms may be nearly dependent, or the weights too far apart.",
    );
  }

  private thaw(): void {
    this.ray = null;
    this.frozen.fill(0);
    for (const j of this.program.fixed) this.frozen[j] = 1;
    this.basis.rows.forEach((i, p) => (this.untried[p] = Number(i === ARTIFICIAL)));
  }

  /**
   * Computes the gaps afresh. The sides of tied rows are what proves a degenerate vertex to be
   * a minimum. So they all stand if each is right for a y within one rounding of its own.
   */
  private takeSides({ high, low, sizes }: Point): Pick<Vertex, "loss" | "swamped"> {
    const { a, y, weights, sides, gaps } = this;
    const { τ } = this.program;
    const scales = a.product;
    for (const i of this.basis.rows) if (i !== ARTIFICIAL) sides[i] = 0;
    let [loss, lost, agreed] = [0, 0, true];
    for (let i = 0; i < a.rows; i++) {
      gaps[i] = 0;
      if (sides[i] === 0) continue;
      const size = (scales[i] = Math.abs(y[i]) + a.size(i, sizes));
      let r = y[i] - a.dot(i, high);
      if (Math.abs(r) < CANCELLED * size) r = a.residual(i, y[i], high, low);
      if (Math.abs(r) <= TIED * size) r = 0;
      gaps[i] = sides[i] * r;
      agreed &&= gaps[i] >= -EPSILON * size;
      if (y[i] !== 0 && Math.abs(y[i]) + Math.abs(r) < SWAMPED * size) lost++;
      loss += weights[i] * r * slopeOn(r, τ);
    }
    for (let i = 0; i < a.rows; i++) {
      if (sides[i] === 0 || gaps[i] > 0) continue;
      if (gaps[i] < 0 && !agreed) [sides[i], gaps[i]] = [-sides[i], -gaps[i]];
      else gaps[i] = this.perturbation(TIED * EPSILON * scales[i]);
    }
    return { loss, swamped: 2 * lost > a.rows };
  }

  /**
   * A gap for a row that ties. Being positive and unlike any other, it makes every step lower the objective of a
   * problem whose y differ from these by less than their rounding. So the method cannot cycle.
   */
  private perturbation(size: number): number {
    return (size || 2 ** -800) * (1 + noise(this.draws++));
  }

  private computeMultipliers(): void {
    const { a, weights, sides, pending, masses } = this;
    const { τ, score } = this.program;
    pending.set(score);
    for (let j = 0; j < score.length; j++) masses[j] = Math.abs(score[j]);
    for (let i = 0; i < a.rows; i++) {
      if (sides[i] === 0) continue;
      const slope = weights[i] * slopeOn(sides[i], τ);
      a.add(i, slope, pending);
      a.addMagnitudes(i, Math.abs(slope), masses);
    }
    this.multipliers.fill(0);
    this.updateMultipliers();
    // The edges are rounded too, which is as if the rows of the basis were.
    this.basis.rows.forEach((i, p) => {
      if (i !== ARTIFICIAL) a.addMagnitudes(i, Math.abs(this.multipliers[p]), masses);
    });
  }

  private updateMultipliers(): void {
    this.basis.addTransposed(this.pending, this.multipliers);
    this.pending.fill(0);
  }

  /** How fast the objective falls along edge p, in the better of its two directions. */
  private descent(p: number): number {
    const [i, multiplier] = [this.basis.rows[p], this.multipliers[p]];
    const own = i === ARTIFICIAL ? 0 : this.weights[i] * slopeOn(-multiplier, this.program.τ);
    return Math.abs(multiplier) - Math.abs(own);
  }

  /** The rounding error of that. */
  private flatness(p: number): number {
    const edge = this.basis.edge(p);
    const { masses } = this;
    let sum = 0;
    for (let j = 0; j < edge.length; j++) sum += masses[j] * Math.abs(edge[j]);
    return FLAT * sum;
  }

  /** The steepest edge, or −1 at a minimum. Artificial equations go first, and go even if that gains nothing. */
  private price(): number {
    const { frozen, untried } = this;
    const { rows, lengths } = this.basis;
    for (const artificial of [true, false]) {
      let best = -1;
      let steepest = artificial ? -1 : 0;
      for (let p = 0; p < rows.length; p++) {
        if (frozen[p] || Boolean(untried[p]) !== artificial) continue;
        const descent = this.descent(p);
        const slope = descent / lengths[p];
        if (slope > steepest && (artificial || descent > this.flatness(p))) {
          best = p;
          steepest = slope;
        }
      }
      if (best >= 0) return best;
    }
    return -1;
  }

  /** Goes to the lowest point of edge p, past any number of vertices. It returns whether it went. */
  private descend(p: number): boolean {
    const { a, basis, breakpoints } = this;
    this.untried[p] = 0;
    const support = a.multiply(basis.edge(p));
    const [descent, flatness] = [this.descent(p), this.flatness(p)];
    const needed = Math.max(descent - flatness, 0);
    let direction = this.multipliers[p] < 0 ? -1 : 1;
    // Steps shrink as the minimum nears, so few rows are within a few times the last.
    let k = this.search(p, support, direction, needed, (4 * this.stride) / basis.lengths[p]);
    if (k < 0) k = this.search(p, support, direction, needed, Infinity);
    if (k < 0 && descent <= flatness)
      k = this.search(p, support, (direction *= -1), needed, Infinity);
    if (k < 0) {
      this.addRay(p, direction);
      return false;
    }

    const [entering, step] = [breakpoints.rows[k], breakpoints.steps[k]];
    const { reach = Infinity } = this.program;
    if (descent <= flatness && support.some((i) => step * Math.abs(a.product[i]) > reach))
      return false;
    for (let passed = 0; passed < k; passed++) {
      const i = breakpoints.rows[passed];
      this.setSide(i, -this.sides[i]);
      this.gaps[i] = -this.gaps[i];
    }
    this.setSide(entering, 0);
    this.advance(support, direction * step);
    const leaving = basis.rows[p];
    if (leaving !== ARTIFICIAL) {
      this.setSide(leaving, -direction);
      this.gaps[leaving] = step;
    }
    this.stride = step * basis.lengths[p];
    this.updateMultipliers();
    this.exchange(p, entering);
    return true;
  }

  /** The breakpoint at which the slope has gained what is needed, if there is one within a limit. Its row is left expressed in the basis. */
  private search(
    p: number,
    support: Int32Array,
    direction: number,
    needed: number,
    limit: number,
  ): number {
    const { basis, breakpoints } = this;
    const { product } = this.a;
    breakpoints.collect(support, this, product, direction, limit);
    const k = breakpoints.select(needed);
    if (k < 0) return k;
    const entering = breakpoints.rows[k];
    basis.express(entering);
    const least = basis.leastPivot(p, entering);
    if (Math.abs(product[entering]) > least) return k;
    for (const i of support) if (Math.abs(product[i]) <= least) product[i] = 0;
    return this.search(p, support, direction, needed, limit);
  }

  private advance(support: Int32Array, step: number): void {
    const { sides, gaps } = this;
    const { product } = this.a;
    for (let k = 0; k < support.length; k++) {
      const i = support[k];
      const change = step * product[i] * sides[i];
      const rounding = EPSILON * Math.abs(change);
      gaps[i] -= change;
      if (gaps[i] <= rounding && sides[i] !== 0) gaps[i] = this.perturbation(rounding);
    }
  }

  private setSide(i: number, side: number): void {
    const { sides } = this;
    const { τ } = this.program;
    const change = (side && slopeOn(side, τ)) - (sides[i] && slopeOn(sides[i], τ));
    this.a.add(i, this.weights[i] * change, this.pending);
    if (side !== 0) this.a.addMagnitudes(i, this.weights[i] * Math.abs(change), this.masses);
    sides[i] = side;
  }

  private exchange(p: number, entering: number): void {
    const { basis, multipliers } = this;
    basis.exchange(p, entering);
    const own = multipliers[p] / basis.coordinates[p];
    for (let q = 0; q < multipliers.length; q++) multipliers[q] -= own * basis.coordinates[q];
    multipliers[p] = own;
  }

  /** The objective is convex, so it falls without end along a sum of such edges too. */
  private addRay(p: number, direction: number): void {
    const [edge, length] = [this.basis.edge(p), this.basis.lengths[p]];
    // Unlike shares, so that the edges of two levels do not cancel on any row.
    const share = (direction * (1 + noise(p))) / length;
    this.ray = edge.map((entry, j) => (this.ray?.[j] ?? 0) + share * entry);
    this.frozen[p] = 1;
  }
}
