import { addFits } from "../fold/triangle.js";
import { norm, tabulate, timesPowerOfTwo } from "../numbers.js";
import { FOLD_ERROR } from "../solve/accuracy.js";
import { Conversion } from "../solve/conversion.js";
import { Pool } from "../model/pool.js";
import type { Solution } from "../solve/report.js";
import type { Reader } from "../tiles/reader.js";
import { Whitener } from "../tiles/whiten.js";
import { addProduct, Panel, rowProducts } from "../wasm/panel.js";
import { kernels, upload } from "../wasm/workspace.js";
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

  private readonly pool: Pool;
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
    const { model, tile, batch } = reader;
    const { unknowns: m, responses } = model;
    const columns = (count: number): Panel => Panel.allocate(count, tile.height);
    const depth = (this.depth = model.equations.length);
    this.pool = new Pool(solution.frame);
    this.whitener = new Whitener(reader, solution.frame);
    this.factor = Panel.from(solution.hatFactor ?? solution.covarianceFactor, m, m);
    this.coefficients = Panel.from(solution.working, responses, m);
    [this.z, this.hat, this.residuals, this.move] = [
      depth * m,
      depth * depth,
      depth * responses,
      m,
    ].map(columns);
    [this.trace, this.squares] = tabulate(2, () => columns(1).at);
    this.spare = columns(model.crossed ? responses : 0);
    this.metric = upload(this.pool.metric ?? []);
    this.moves = tabulate(responses, () => Panel.allocate(m, m));
    this.sums = this.pool.exponents.map(() => 0);
    this.leverage = new Float64Array(batch.x.rows);
    this.cooksDistance = new Float64Array(batch.x.rows * this.sums.length);
  }

  /** Takes in the reader's tile, and destroys it. */
  visit(rows: number): void {
    const { hat, residuals, depth, solution } = this;
    const { tile, model } = this.reader;
    this.project(rows);
    tile.deliver(this.trace, this.leverage, 0, 1);
    // A leverage that is 1 but for rounding leaves nothing to divide by.
    const least =
      FOLD_ERROR * (solution.conditionNumber || 1) ** (solution.method === "cholesky" ? 2 : 1);
    kernels.leaveOut(
      rows,
      depth,
      model.responses,
      hat.at,
      residuals.at,
      hat.stride,
      Math.min(least, 1e-6),
    );

    this.sums.forEach((_, k) => {
      this.sumSquares(rows, k);
      this.sums[k] += tile.total(this.squares);
      // Cook's distance is eᵀHe over p·s². For a single row, H is the leverage.
      if (depth === 1) kernels.multiply(rows, this.squares, this.trace, this.squares);
      else rowProducts(rows, this.findMove(rows, 0), this.move, this.squares);
      const s = timesPowerOfTwo(solution.residualStandardDeviation[k], -this.pool.exponents[k]);
      kernels.rescale(rows, 1 / (solution.parameters * this.pool.members * s * s), this.squares);
      tile.deliver(this.squares, this.cooksDistance, k, this.sums.length);
    });
    this.moves.forEach((r, v) => {
      const { at, count, stride } = this.findMove(rows, v);
      kernels.householderFold(rows, count, count, at, stride, r.at, r.stride);
    });
  }

  /** Σ eᵀWe */
  press(): number[] {
    return this.sums.map((sum, k) => timesPowerOfTwo(sum, 2 * this.pool.exponents[k]));
  }

  /** The root of the sum of each coefficient's squared moves. */
  robustErrors(): Float64Array {
    const { frame, standardErrors, ridge, covarianceFactor } = this.solution;
    const { unknowns: m, responses } = frame.model;
    const { deviations, directions } = new Conversion(frame).dispersion(
      ridge > 0 ? this.factor : Panel.from(covarianceFactor, m, m),
    );

    const units = frame.units();
    return standardErrors.map((ordinary, at) => {
      const [i, v] = [Math.floor(at / responses), at % responses];
      if (Number.isNaN(ordinary + this.sums[this.pool.sumOf(v)])) return NaN;
      const length = norm(
        tabulate(m, (k) => kernels.dot(m, this.moves[v].address(k), directions.address(i))),
      );
      return timesPowerOfTwo(
        (length * deviations[i]) / Math.abs(units[i].divisor),
        frame.outputs[v].exponent - units[i].exponent,
      );
    });
  }

  /** Fills in Z, r, H and its trace. */
  private project(rows: number): void {
    const { z, hat, residuals, factor, coefficients, depth } = this;
    const { unknowns: m, responses } = this.reader.model;
    z.fill(0);
    let a = 0;
    this.whitener.emit(rows, (_, panel) => {
      addProduct(rows, panel, factor, z.slice(a * m, m));
      this.sameData.addRows(rows, panel);
      addFits(rows, panel, coefficients, -1);
      this.sameData.addResiduals(rows, panel.slice(m));
      for (let v = 0; v < responses; v++) residuals.copy(a * responses + v, panel, m + v);
      a++;
    });
    this.reader.tile.fill(this.trace, 0);
    for (a = 0; a < depth; a++) {
      for (let b = a; b < depth; b++)
        rowProducts(rows, z.slice(a * m, m), z.slice(b * m, m), hat.address(a * depth + b));
      kernels.axpy(rows, 1, hat.address(a * (depth + 1)), this.trace);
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
