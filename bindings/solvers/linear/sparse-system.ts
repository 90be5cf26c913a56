import type { Band } from "../../core/band.js";
import { factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import { UPDATE_ERROR } from "../../core/error-model.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { norm, scatteredSign } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { scoped } from "../../core/workspace.js";
import { inverted } from "../../linalg/column-operations.js";
import { lengthUnder, SparseRoot } from "../../linalg/sparse/root.js";
import { termSize } from "./accuracy.js";
import { Conversion } from "./conversion.js";
import type { Problem } from "./problem.js";
import { isDense, type Reduction, type SparseReduction, type Strategy } from "./reduction.js";
import type { Uncertainty } from "./report.js";
import { SparseCovariance } from "./sparse-covariance.js";
import { System } from "./system.js";

/** The weight of a column that is exactly zero in a null vector. Any would do that dwarfs the others. */
const EXACT = 2 ** 200;

/** Terms that are this many times larger than their sum are worth another try. */
const CANCELLING = 1024;

/** Its R is in the order of elimination, and leaves out the aliased terms. So no solution has to be moved off them. */
export class SparseSystem extends System {
  private readonly gram: Band;
  private readonly root: SparseRoot;
  private readonly work: DDPanel;
  private readonly selectedInverse: Float64Array;
  readonly parameters: number;

  constructor(
    problem: Problem,
    override readonly reduction: SparseReduction,
  ) {
    super(problem, reduction);
    const { factor, rank } = reduction;
    const m = factor.shape.unknowns;
    this.gram = factor.upload();
    this.root = rank.root();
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
    const { work } = this;
    work.copy(0, x, v);
    this.gram.multiply(work);
    this.root.solveTransposed(work);
    return work.high.save();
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
      this.gram.multiply(other);
      root.divide(other);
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
  private project(x: DDPanel): void {
    this.gram.multiply(x);
    this.root.divide(x);
  }

  /** Leaves the part of x that the other terms cannot fit, and returns the norm of its values. */
  private subtractProjection(x: DDPanel): number {
    const { work } = this;
    work.copy(0, x, 0);
    this.project(work);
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
    this.root.fromOwn(vector);
    const remainder = this.subtractProjection(vector);
    const error =
      (RANK_TOLERANCE + 2 * UPDATE_ERROR) * Math.sqrt(aliased.length) +
      UPDATE_ERROR * termSize(reduction, vector.high.view(0), 0) +
      // One fitted row may hold the whole remainder, and have a leverage of only 1/n.
      remainder * Math.sqrt(reduction.counts.dimensions);
    return vector.high.save().map((value) => value / error);
  }
}

/** Whether a sparse reduction's solution would have to move along its null vectors, as only a dense one can. */
export function mustMove(reduction: Reduction, { rankDeficient }: Strategy): boolean {
  if (isDense(reduction) || reduction.rank.aliased.length === 0 || rankDeficient === "error")
    return false;
  return rankDeficient === "minimum-norm" || reachesAliased(reduction as SparseReduction);
}

/** Whether some aliased term would get a coefficient all the same, from the expansion of a power that is kept. */
function reachesAliased({ preconditioner, rank }: SparseReduction): boolean {
  const suspects = rank.aliased.filter((k) => !rank.empty.has(k));
  if (suspects.length === 0 || preconditioner.operations("expansion").length === 0) return false;
  return scoped(() => {
    const x = DDPanel.allocate(1, preconditioner.design.unknowns);
    x.assign(
      0,
      x.high.save().map((_, k) => scatteredSign(k)),
    );
    for (const k of rank.aliased) x.zero(0, k);
    new OperationTable(
      inverted(preconditioner.operations("uncentring", "spreading")),
    ).applyToVector(x);
    const terms = new Conversion(preconditioner).convert(x, 0).high;
    return suspects.some((k) => Math.abs(terms.get(0, k)) > RANK_TOLERANCE);
  });
}
