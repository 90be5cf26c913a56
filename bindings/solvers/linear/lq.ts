import {
  addInnerProducts,
  addProduct,
  dot,
  rescale,
  solveNormal,
  solveUpperEach,
  transpose,
} from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { gramError, NOISE, ROUNDOFF, UPDATE_ERROR } from "../../core/error-model.js";
import { norm } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { Panel, TILE_ROWS } from "../../core/panel.js";
import { compensate, inverted } from "../../linalg/column-operations.js";
import type { Method } from "../../linalg/factor.js";
import { squaresFactor } from "../../linalg/squares.js";
import type { Conversion } from "./conversion.js";

/** Rows that are worse conditioned leave a pseudo-inverse from the factor fewer than ten digits. */
export const MAX_CONDITION = 1e6;

/** Rows this near to dependent are past refinement, and could overflow the estimate of their condition. */
const TOLERANCE = 1e-13;

/** How much slower than the error model says refinement is taken to be. */
const MARGIN = 16;

/** What share of the error a round of refinement may leave. Cholesky's method must do far better, or QR is worth its cost. */
const SLOWEST_RATE: Record<Method, number> = { cholesky: 1e-6, qr: 0.1 };

/** What one round of refinement did for a response. */
export interface Correction {
  /** The change in z. */
  readonly multipliers: Float64Array;
  /** A bound on the error of β that is left. */
  readonly error: number;
  /** Another for each entry of β: how far it has just moved. It lags a round behind, but spares the least entries the errors of the largest. */
  readonly moves: Float64Array;
}

/** The columns of a pseudo-inverse as working vectors, and as those of the scaled terms. */
export interface PseudoInverse {
  readonly inverse: Panel;
  readonly terms: Panel;
}

/**
 * Finds the shortest solution of independent rows B·x = b, with no null vectors. With c = Tx for the terms'
 * coefficients and β = Dc for those times their weights, the rows are F = B·T⁻¹D⁻¹ = LQ. The shortest β
 * is Fᵀz for some *multipliers* z, so that
 *
 * ```text
 *   b − Bx = 0        TᵀD²Tx − Bᵀz = 0
 * ```
 *
 * Both residuals are taken in double-double, so L only has to be near. It lasts for one scope.
 */
export class Lq {
  /** Lᵀ. */
  private readonly r: Panel;
  /** What share of the error a round may leave. */
  private readonly rate: number;
  /** The relative error below which refinement sees nothing. */
  private readonly noise: number;
  private readonly toWorking: OperationTable;
  private readonly toTerms: OperationTable;
  private readonly vector: DDPanel;
  private readonly image: DDPanel;
  private readonly z: Panel;
  private readonly weights: Panel;
  /** That of the rows in the caller's units. It is infinite if they are too near to dependent to be refined. */
  readonly condition: number;

  /**
   * @param columns Those of B·T⁻¹, which become those of F.
   * @param methods How to factor, in order of preference.
   * @param growth How many times larger the errors of the rows may be than their rounding.
   */
  constructor(
    private readonly conversion: Conversion,
    weights: Float64Array,
    private readonly columns: Panel,
    methods: readonly Method[],
    growth = 1,
  ) {
    const { count: m, length: n } = columns;
    weights.forEach((weight, k) => weight === 1 || rescale(n, 1 / weight, columns.address(k)));
    this.toWorking = new OperationTable(inverted(conversion.operations));
    this.toTerms = new OperationTable(compensate(conversion.operations));
    this.weights = Panel.from(weights, 1, m);
    this.vector = DDPanel.allocate(1, m);
    this.image = DDPanel.allocate(1, m);
    this.z = Panel.allocate(1, n);
    [this.r, this.rate, this.condition] = factorRows(columns, methods, growth);
    this.noise = NOISE * growth * this.condition;
  }

  /**
   * One round of refinement for a single vector x.
   *
   * @param misfit b − Bx.
   * @param pull −Bᵀz, which is destroyed.
   * @param response The one that it solves, unless it is only a direction.
   */
  correct(x: DDPanel, misfit: ArrayLike<number>, pull: DDPanel, response?: number): Correction {
    const { columns, conversion, vector, image, r, z } = this;
    const n = columns.length;
    z.view(0).set(misfit);
    this.weigh(conversion.convert(x, 0, response), image);
    this.weigh(image, vector);
    conversion.pullBack(vector);
    pull.add(0, 1, vector, 0);
    this.toTerms.applyToVector(pull);

    // With s = β − Fᵀz, the changes are δz = (FFᵀ)⁻¹(misfit + Fs) and δβ = Fᵀδz − s.
    const s = this.unweigh(pull.high.view(0));
    const weights = this.weights.view(0);
    addProduct(n, columns, pull.high, z);
    solveNormal(n, r, z.at);
    // A change that is lost beside s is only its rounding, which for a huge column could undo all the rest.
    const change = s.map((excess, k) => {
      const own = dot(n, columns.address(k), z.at) - excess;
      return Math.abs(own) < UPDATE_ERROR * Math.abs(excess) ? 0 : own;
    });
    x.add(0, 1, this.working(this.unweigh(change.slice())), 0);
    const left = this.rate * (norm(change) + norm(s) + ROUNDOFF * norm(image.high.view(0)));
    const noise = conversion
      .magnitudes(x, 0, response)
      .map((size, k) => this.noise * size * weights[k]);
    return {
      multipliers: z.save(),
      error: left + norm(noise),
      moves: change.map((own, k) => norm([own, UPDATE_ERROR * s[k], noise[k]])),
    };
  }

  /**
   * The largest relative error of an entry of β for that x, apart from those of empty columns.
   * Each counts as at least its `floor`, which is scaled like the terms' coefficients.
   */
  relative(
    error: (term: number) => number,
    x: DDPanel,
    response?: number,
    floor = (_term: number) => 0,
  ): number {
    const { columns, weights } = this;
    const sizes = this.conversion.convert(x, 0, response).high.view(0);
    return sizes.reduce((worst, value, k) => {
      const size = Math.max(Math.abs(value), floor(k)) * Math.abs(weights.get(0, k));
      const own = error(k) === 0 ? 0 : error(k) / size;
      return own <= worst || !columns.view(k).some(Boolean) ? worst : Math.max(own, worst);
    }, 0);
  }

  /** It allocates. */
  pseudoInverse(): PseudoInverse {
    const { columns, r } = this;
    const { count: m, length: n } = columns;
    // Row k is (LLᵀ)⁻¹ times column k of F. With its entries in reverse order, L is upper triangular too.
    const reversed = (panel: Panel): Panel => Panel.from(panel.save().reverse(), panel.count, n);
    const halfway = reversed(columns);
    solveUpperEach(n, reversed(r.transposed()), halfway);
    const rows = reversed(halfway);
    solveUpperEach(n, r, rows);

    // The rows of large columns have lost digits to the condition number twice. P += P(I − FP) restores them.
    const terms = rows.transposed();
    const residual = Panel.allocate(n, n);
    for (let j = 0; j < n; j++) residual.set(j, j, 1);
    addInnerProducts(terms, columns.transposed(), residual, -1);
    addInnerProducts(residual, rows, terms);

    const inverse = Panel.allocate(n, m);
    for (let j = 0; j < n; j++) inverse.copy(j, this.working(this.unweigh(terms.view(j))).high, 0);
    return { inverse, terms };
  }

  /** The working vector for a change in the terms' coefficients. It lasts until the next call. */
  private working(change: Float64Array): DDPanel {
    const { vector } = this;
    vector.assign(0, change);
    this.toWorking.applyToVector(vector);
    return vector;
  }

  /** Divides by the weights, in place. */
  private unweigh(entries: Float64Array): Float64Array {
    const weights = this.weights.view(0);
    for (let k = 0; k < entries.length; k++) entries[k] /= weights[k];
    return entries;
  }

  private weigh(vector: DDPanel, out: DDPanel): void {
    out.fill(0, 0);
    out.addWeighted(out.high.length, 0, this.weights.at, 1, vector, 0);
  }
}

/** Lᵀ for a matrix given by its columns, by the first method that will do, and the rate of refinement with it. */
function factorRows(
  columns: Panel,
  methods: readonly Method[],
  growth: number,
): [r: Panel, rate: number, condition: number] {
  const { count: m, length: n } = columns;
  const tile = Panel.reserve(n, TILE_ROWS);
  for (const method of methods) {
    const empty = squaresFactor(method, n);
    const sum = empty.upload();
    for (let first = 0; first < m; first += TILE_ROWS) {
      const part = columns.slice(first, Math.min(TILE_ROWS, m - first));
      transpose(part, tile);
      empty.update(part.count, tile, sum);
    }
    const factor = empty.like(sum.save()).triangular();
    if (typeof factor === "number") continue;
    const { aliased, condition, inverseNorm } = factor.rank({
      preconditioner: null,
      tolerance: TOLERANCE,
      maxRank: n,
    });
    const rate = MARGIN * growth * gramError(method === "cholesky", inverseNorm);
    if (aliased.length === 0 && rate <= SLOWEST_RATE[method])
      return [factor.upload(), rate, condition];
  }
  return [tile, Infinity, Infinity];
}
