import type { Band } from "../../core/band.js";
import { factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import { UPDATE_ERROR } from "../../core/error-model.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { norm, scatteredSign } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { lengthUnder, SparseRoot } from "../../linalg/sparse/root.js";
import { termSize } from "./accuracy.js";
import type { Problem } from "./problem.js";
import type { SparseReduction } from "./reduction.js";
import type { Uncertainty } from "./solution.js";
import { SparseCovariance } from "./sparse-covariance.js";
import { needsPowers } from "./sparse-terms.js";
import { System } from "./system.js";

/** The weight of a column that is exactly zero in a null vector. Any would do that dwarfs the others. */
const EXACT = 2 ** 200;

/** Terms that are this many times larger than their sum are worth another try. */
const CANCELLING = 1024;

function isSame(a: Float64Array, b: Float64Array): boolean {
  for (let k = 0; k < a.length; k++) if (a[k] !== b[k]) return false;
  return true;
}

/** Its R is in the order of elimination, and leaves out the aliased terms. So no solution has to be moved off them. */
export class SparseSystem extends System {
  private readonly gram: Band;
  private readonly root: SparseRoot;
  private readonly work: DDPanel;
  private readonly selectedInverse: Float64Array;
  readonly parameters: number;
  /** The solver asks several times for the fitted values of one vector. */
  private latest?: Record<"high" | "low" | "fitted", Float64Array>;

  constructor(
    problem: Problem,
    override readonly reduction: SparseReduction,
  ) {
    super(problem, reduction);
    const { factor, rank, preconditioner } = reduction;
    const m = factor.shape.unknowns;
    this.gram = factor.upload();
    this.root = needsPowers(preconditioner, factor, rank.aliased)
      ? SparseRoot.of(factor.upload(), rank.aliased, this.conversion.operations)
      : rank.root();
    this.work = DDPanel.allocate(1, m);
    this.parameters = m - rank.aliased.length;
    this.selectedInverse = scoped(() => {
      const inverse = this.root.selectedInverse();
      const saved = inverse.save();
      this.sensitivities = inverse.transform(this.conversion.operations).roots().slice(0, m);
      return saved;
    });
    for (const k of rank.aliased) this.sensitivities[k] = 0;
    this.deviations = this.sensitivities;
  }

  /** R has no full column for an aliased term, but R⁻ᵀG has. */
  fitted(x: DDPanel, v: number): Float64Array {
    const { work, latest } = this;
    const [high, low] = [x.high.view(v), x.low.view(v)];
    if (latest && isSame(latest.high, high) && isSame(latest.low, low)) return latest.fitted;
    const given = { high: high.slice(), low: low.slice() };
    work.copy(0, x, v);
    this.gram.multiply(work);
    this.root.solveTransposed(work);
    return (this.latest = { ...given, fitted: work.high.save() }).fitted;
  }

  solveTransposed(g: Float64Array, x: DDPanel, v: number): void {
    x.assign(v, g);
    this.root.solveTransposed(x.slice(v, 1));
  }

  solve(_n: number, x: DDPanel, v: number): void {
    this.root.solve(x.slice(v, 1));
  }

  /**
   * The guess and the centre of y have to be fitted without the aliased terms too. If the constant is among those,
   * the others make up for it only to rounding, and the centre magnifies that.
   */
  override start(solution: Float64Array, x: DDPanel, v: number): number {
    const { rank, preconditioner, method } = this.reduction;
    x.assign(v, solution);
    if (rank.aliased.every((k) => rank.empty.has(k) && rank.norms[k] === 0)) return 0;
    const move = DDPanel.allocate(1, solution.length);
    for (const { constant, offset } of preconditioner.offsetsOf(v))
      move.high.set(0, constant, offset);
    this.project(x.slice(v, 1));
    const remainder = this.subtractProjection(move);
    const size = termSize(this.reduction, move.high.view(0), 0);
    x.add(v, -1, move, 0);
    // Rounded products drop only columns that have no rows, and that is exact.
    return method === "cholesky" ? 0 : remainder + UPDATE_ERROR * size;
  }

  /**
   * To leave out a term that makes up the constant, the others take on the whole centre of each column, and then cancel.
   * Leaving out its working column instead gives the same fit without that.
   */
  override working(x: DDPanel): Float64Array {
    const { reduction } = this;
    const { aliased } = reduction.rank;
    const working = super.working(x);
    if (aliased.length === 0) return working;
    const m = x.high.length;
    const sizeOf = (own: DDPanel): number => termSize(reduction, own.high.view(0), 0);
    let root: SparseRoot | undefined;
    for (let v = 0; v * m < working.length; v++) {
      const size = sizeOf(x.slice(v, 1));
      if (!(size > CANCELLING * norm(this.fitted(x, v)))) continue;
      root ??= new SparseRoot(factorBand(reduction.factor.upload(), { omitted: aliased }), []);
      const other = DDPanel.allocate(1, m);
      other.copy(0, x, v);
      this.project(other, root);
      const [values, smaller] = [other.high.save(), sizeOf(other) < size / 2];
      other.add(0, -1, x, v);
      if (smaller && lengthUnder(this.gram, other) <= UPDATE_ERROR * size)
        working.set(values, v * m);
    }
    return working;
  }

  uncertainty(): Uncertainty {
    const { factor, rank, preconditioner } = this.reduction;
    const none = new Float64Array();
    return {
      covarianceFactor: none,
      hatFactor: null,
      sparse: new SparseCovariance(preconditioner, factor, rank.aliased, this.selectedInverse),
      nullVectors: rank.aliased.length > 0 && !this.problem.extrapolates ? this.nullVector() : none,
    };
  }

  /** x ← the coefficients without aliased terms that have the same fitted values. */
  private project(x: DDPanel, root = this.root): void {
    this.gram.multiply(x);
    root.divide(x);
  }

  /** Leaves the part of x that the other terms cannot fit, and returns the norm of its values. */
  private subtractProjection(x: DDPanel, root = this.root): number {
    const { work } = this;
    work.copy(0, x, 0);
    this.project(work, root);
    x.add(0, -1, work, 0);
    return lengthUnder(this.gram, x);
  }

  /**
   * In place of all the columns of `scaledNullVectors`, which would take the square of the terms, one combination
   * of them. A row that breaks any dependence breaks that too, short of a coincidence to ten digits.
   */
  private nullVector(): Float64Array {
    const { reduction } = this;
    const { aliased, scales, norms } = reduction.rank;
    const vector = DDPanel.allocate(1, reduction.factor.shape.unknowns);
    aliased.forEach((k, at) => {
      const scale = Math.max(scales[at], norms[k]);
      vector.high.set(0, k, scatteredSign(k) * (scale > 0 ? 1 / scale : EXACT));
    });
    // The scales are those of the columns on which the rank was judged.
    const root = reduction.rank.root();
    root.fromOwn(vector);
    const remainder = this.subtractProjection(vector, root);
    const error =
      (RANK_TOLERANCE + 2 * UPDATE_ERROR) * Math.sqrt(aliased.length) +
      UPDATE_ERROR * termSize(reduction, vector.high.view(0), 0) +
      // One fitted row may hold the whole remainder, and have a leverage of only 1/n.
      remainder * Math.sqrt(reduction.counts.dimensions);
    return vector.high.save().map((value) => value / error);
  }
}
