import { addProduct, axpy, dot, multiply, rescale, rowProducts } from "../core/blas.js";
import { norm, tabulate, timesPowerOfTwo } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { kernels, upload } from "../core/workspace.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import type { Reader } from "../passes/tiles/reader.js";
import { Whitener } from "../passes/tiles/whiten.js";
import { UPDATE_ERROR } from "../solvers/linear/accuracy.js";
import { Conversion } from "../solvers/linear/conversion.js";
import type { Solution } from "../solvers/linear/report.js";
import type { SameData } from "./same-data.js";

/**
 * What each observation does to a fit, gathered a tile at a time. It lasts for one scope.
 *
 * With (FᵀWF)⁻¹ = K Kᵀ, an observation's whitened rows A give Z = A K, and its block of the hat matrix
 * is H = Z Zᵀ. Left out, it would have the residual e = (I − H)⁻¹r, and the fit would move by K·Zᵀe.
 * A separable model has one whitened row for each observation, and a coupled one has q.
 */
export class Influence {
  readonly leverage: Float64Array;
  readonly cooksDistance: Float64Array;

  private readonly pool: SumsOfSquares;
  private readonly whitener: Whitener;
  private readonly factor: Panel;
  private readonly coefficients: Panel;
  /** How many whitened rows an observation has. */
  private readonly depth: number;
  private readonly z: Panel;
  private readonly hat: Panel;
  private readonly residuals: Panel;
  private readonly move: Panel;
  /** For each response, the triangular factor of all the moves Zᵀe. */
  private readonly moves: Panel[];
  private readonly sums: number[];
  private readonly trace: number;
  private readonly squares: number;
  private readonly spare: Panel;
  private readonly metric: number;

  constructor(
    private readonly solution: Solution,
    private readonly reader: Reader,
    /** It is shown the whitened rows on the way. */
    private readonly sameData: SameData,
  ) {
    const { design, tile, batch } = reader;
    const { unknowns: m, responses } = design;
    const columns = (count: number): Panel => Panel.allocate(count, tile.height);
    const depth = (this.depth = design.equations.length);
    this.pool = new SumsOfSquares(solution.preconditioner);
    this.whitener = new Whitener(reader, solution.preconditioner);
    this.factor = Panel.from(solution.hatFactor ?? solution.covarianceFactor, m, m);
    this.coefficients = Panel.from(solution.working, responses, m);
    [this.z, this.hat, this.residuals, this.move] = [
      depth * m,
      depth * depth,
      depth * responses,
      m,
    ].map(columns);
    [this.trace, this.squares] = tabulate(2, () => columns(1).at);
    this.spare = columns(this.pool.metric ? responses : 0);
    this.metric = upload(this.pool.metric ?? []);
    this.moves = tabulate(responses, () => Panel.allocate(m, m));
    this.sums = this.pool.exponents.map(() => 0);
    this.leverage = new Float64Array(batch.x.rows);
    this.cooksDistance = new Float64Array(batch.x.rows * this.sums.length);
  }

  /** Takes in the reader's tile, and destroys it. */
  visit(rows: number): void {
    const { hat, residuals, depth, solution } = this;
    const { tile, design } = this.reader;
    this.project(rows);
    tile.deliver(this.trace, this.leverage, 0, 1);
    // A leverage that is 1 but for rounding leaves nothing to divide by.
    const least =
      UPDATE_ERROR * (solution.conditionNumber || 1) ** (solution.method === "cholesky" ? 2 : 1);
    kernels.leaveOut(
      rows,
      depth,
      design.responses,
      hat.at,
      residuals.at,
      hat.stride,
      Math.min(least, 1e-6),
    );

    this.sums.forEach((_, k) => {
      this.sumSquares(rows, k);
      this.sums[k] += tile.total(this.squares);
      // Cook's distance is eᵀHe over p·s². For a single row, H is the leverage.
      if (depth === 1) multiply(rows, this.squares, this.trace, this.squares);
      else rowProducts(rows, this.findMove(rows, 0), this.move, this.squares);
      const s = timesPowerOfTwo(solution.residualStandardDeviation[k], -this.pool.exponents[k]);
      rescale(rows, 1 / (solution.parameters * this.pool.members * s * s), this.squares);
      tile.deliver(this.squares, this.cooksDistance, k, this.sums.length);
    });
    this.moves.forEach((r, v) => {
      const { at, count, stride } = this.findMove(rows, v);
      kernels.householderUpdate(rows, count, count, at, stride, r.at, r.stride);
    });
  }

  /** Σ eᵀWe */
  press(): number[] {
    return this.sums.map((sum, k) => timesPowerOfTwo(sum, 2 * this.pool.exponents[k]));
  }

  /** The root of the sum of each coefficient's squared moves. */
  robustErrors(): Float64Array {
    const { preconditioner, standardErrors, ridge, covarianceFactor } = this.solution;
    const { unknowns: m, responses } = preconditioner.design;
    const { deviations, directions } = new Conversion(preconditioner).dispersion(
      ridge > 0 ? this.factor : Panel.from(covarianceFactor, m, m),
    );

    const units = preconditioner.units();
    return standardErrors.map((ordinary, at) => {
      const [i, v] = [Math.floor(at / responses), at % responses];
      if (Number.isNaN(ordinary + this.sums[this.pool.sumOf(v)])) return NaN;
      const length = norm(
        tabulate(m, (k) => dot(m, this.moves[v].address(k), directions.address(i))),
      );
      return timesPowerOfTwo(
        (length * deviations[i]) / Math.abs(units[i].divisor),
        preconditioner.outputs[v].exponent - units[i].exponent,
      );
    });
  }

  /** Fills in Z, r, H and its trace. */
  private project(rows: number): void {
    const { z, hat, residuals, factor, coefficients, depth } = this;
    const { unknowns: m, responses } = this.reader.design;
    z.fill(0);
    let a = 0;
    this.whitener.emit(rows, (_, panel) => {
      addProduct(rows, panel, factor, z.slice(a * m, m));
      this.sameData.addRows(rows, panel);
      addProduct(rows, panel, coefficients, panel.slice(m), -1);
      this.sameData.addResiduals(rows, panel.slice(m));
      for (let v = 0; v < responses; v++) residuals.copy(a * responses + v, panel, m + v);
      a++;
    });
    this.reader.tile.fill(this.trace, 0);
    for (a = 0; a < depth; a++) {
      for (let b = a; b < depth; b++)
        rowProducts(rows, z.slice(a * m, m), z.slice(b * m, m), hat.address(a * depth + b));
      axpy(rows, 1, hat.address(a * (depth + 1)), this.trace);
    }
  }

  /** Each observation's share of one of the pool's sums. */
  private sumSquares(rows: number, sum: number): void {
    const { residuals, squares, spare, pool } = this;
    if (!pool.metric) {
      const own = residuals.slice(sum, this.depth);
      return rowProducts(rows, own, own, squares);
    }
    spare.fill(0);
    for (let v = 0; v < residuals.count; v++) {
      kernels.combine(
        rows,
        residuals.count,
        residuals.at,
        residuals.stride,
        this.metric + 8 * v * residuals.count,
        1,
        spare.address(v),
      );
    }
    rowProducts(rows, spare, residuals, squares);
  }

  /** Zᵀe for one response. */
  private findMove(rows: number, v: number): Panel {
    const { z, residuals, move } = this;
    const { count, at, stride } = move;
    kernels.sumProducts(
      rows,
      count,
      this.depth,
      residuals.address(v),
      stride,
      z.at,
      count * stride,
      stride,
      at,
      stride,
    );
    return move;
  }
}
