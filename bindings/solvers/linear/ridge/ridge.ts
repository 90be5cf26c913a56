import { addInnerProducts, dot, transpose } from "../../../core/blas.js";
import { DDPanel } from "../../../core/dd-panel.js";
import { minus, over, plus, times } from "../../../core/double-double.js";
import { UPDATE_ERROR } from "../../../core/error-model.js";
import { NumericalError } from "../../../core/errors.js";
import { exponentOf, norm, tabulate, timesPowerOfTwo } from "../../../core/numbers.js";
import { Panel } from "../../../core/panel.js";
import { scoped } from "../../../core/workspace.js";
import { addFit } from "../../../linalg/dense-factor.js";
import type { QrFactor } from "../../../linalg/qr-factor.js";
import { ask, type Task } from "../../../passes/pass.js";
import { residualsPass } from "../../../passes/residuals.js";
import { Conversion } from "../conversion.js";
import type { Problem, Propagation } from "../problem.js";
import type { DenseReduction } from "../reduction.js";

/** The longest penalty column whose square a Householder update can take. */
const HEAVIEST = 1e120;

/**
 * λ‖β‖² as rows to be fitted to zero: one for each term, which gives its reported coefficient. The
 * terms that make up a constant have their mean taken off, which frees an intercept altogether.
 */
export class Ridge implements Problem {
  // A penalty too slight to register still decides between solutions, and it spares the intercept.
  readonly shortest = true;
  readonly freeTerms: readonly number[];
  readonly extrapolates = true;
  readonly hasExactResiduals = false;

  private readonly conversion: Conversion;
  private readonly constants: number[][];
  /** λ = multiplier·4ᵉ. The weights are 2ᵉ in working units, so that no root need be rounded. */
  private readonly multiplier: number;
  private readonly weights: number[];

  constructor(
    readonly lambda: number,
    readonly data: DenseReduction,
  ) {
    const { preconditioner } = data;
    const e = exponentOf(Math.sqrt(lambda));
    this.conversion = new Conversion(preconditioner);
    this.constants = this.conversion.constants();
    this.freeTerms = this.constants.filter((terms) => terms.length === 1).flat();
    this.multiplier = timesPowerOfTwo(lambda, -2 * e);
    this.weights = preconditioner
      .units()
      .map(({ exponent, divisor }) =>
        timesPowerOfTwo(1 / divisor, e - exponent - preconditioner.weightExponent),
      );
  }

  reduction(tolerance = UPDATE_ERROR): DenseReduction {
    const { data } = this;
    const factor = this.augment();
    // A penalised problem has one solution however its columns were rounded.
    const rank = factor.rank({ preconditioner: null, tolerance, maxRank: Infinity });
    const lost = rank.aliased.find((k) => !data.rank.aliased.includes(k));
    if (lost !== undefined) throw this.overwhelmed(lost);
    return { ...data, factor, rank };
  }

  penalty(x: DDPanel, v: number): number {
    return this.multiplier * norm(this.image(x, v).high.view(0)) ** 2;
  }

  estimateSquares(_reduction: DenseReduction, x: DDPanel): number[] {
    const { factor, guess } = this.data;
    const { responses } = factor.shape;
    const corrections = x.high
      .slice(0, responses)
      .save()
      .map((value, at) => value - (guess?.[at] ?? 0));
    const products = factor.misfit(corrections);
    return tabulate(responses, (v) => Math.max(products(v, v), 0));
  }

  *measureSquares(x: DDPanel): Task<number[]> {
    const { preconditioner } = this.data;
    const { unknowns, responses } = preconditioner.design;
    const trial = { preconditioner, x: x.slice(0, responses).halves.save() };
    const { state: sums } = yield* ask(residualsPass, trial);
    return tabulate(responses, (v) => sums[2 * v * (unknowns + 1) + unknowns]);
  }

  complete(measured: Float64Array, x: DDPanel): Float64Array {
    const m = x.high.length;
    return scoped(() => {
      const sums = DDPanel.from(measured, m + 1);
      for (let v = 0; v < sums.high.count; v++) {
        const gradient = this.centre(this.weigh(this.image(x, v)));
        for (let i = 0; i < m; i++)
          gradient.set(0, i, times(gradient.get(0, i), [this.multiplier, 0]));
        this.conversion.pullBack(gradient);
        for (let i = 0; i < m; i++) sums.set(v, i, minus(sums.get(v, i), gradient.get(0, i)));
        sums.set(v, m, plus(sums.get(v, m), [this.penalty(x, v), 0]));
      }
      return sums.halves.save();
    });
  }

  /**
   * With A = FᵀWF + λP and A⁻¹ = K Kᵀ, the covariance is A⁻¹FᵀWF A⁻¹. The trace of the hat matrix
   * is ‖R K‖² for the data's own R.
   */
  propagation(_reduction: DenseReduction, inverse: Panel): Propagation {
    const m = inverse.count;
    // R·K by rows. The covariance factor is K(RK)ᵀ, whose column j is K times row j.
    const shrunk = upperProducts(this.data.factor.upload(), inverse, true);
    return {
      covariance: upperProducts(shrunk, inverse.transposed(), false),
      parameters: tabulate(m, (i) => dot(m, shrunk.address(i), shrunk.address(i))).reduce(
        (sum, own) => sum + own,
      ),
    };
  }

  /** The factor of the data and these rows together. */
  private augment(): QrFactor {
    const { factor, guess } = this.data;
    const { unknowns } = factor.shape;
    const root = Math.sqrt(this.multiplier);
    return scoped(() => {
      const columns = Panel.allocate(factor.width, unknowns);
      let upper = true;
      for (let k = 0; k < unknowns; k++) {
        const terms = this.centre(this.conversion.column(k)).high.view(0);
        const column = columns.view(k);
        for (let i = 0; i < unknowns; i++) {
          if (terms[i] === 0) continue;
          column[i] = root * (terms[i] * this.weights[i]);
          upper &&= i <= k;
        }
        if (!(norm(column) < HEAVIEST)) throw this.overwhelmed(k);
      }
      if (guess) addFit(columns, guess, -1);
      if (!upper) return factor.updated(unknowns, columns);
      // Such rows are a factor already, and merging one takes a third of the work.
      const rows = Panel.allocate(factor.height, factor.width);
      transpose(columns, rows);
      return factor.merge(factor.like(rows.save()));
    });
  }

  /** The penalty's rows at vector v, but for the multiplier. They last until the next conversion. */
  private image(x: DDPanel, v: number): DDPanel {
    return this.weigh(this.centre(this.conversion.convert(x, v)));
  }

  /** In place, like `centre`. */
  private weigh(vector: DDPanel): DDPanel {
    this.weights.forEach((weight, i) => {
      if (vector.high.get(0, i) !== 0) vector.set(0, i, times(vector.get(0, i), [weight, 0]));
    });
    return vector;
  }

  private centre(vector: DDPanel): DDPanel {
    for (const terms of this.constants) {
      const mean = over(terms.map((k) => vector.get(0, k)).reduce(plus), terms.length);
      for (const k of terms)
        vector.set(0, k, terms.length > 1 ? minus(vector.get(0, k), mean) : [0, 0]);
    }
    return vector;
  }

  private overwhelmed(column: number): NumericalError {
    const term = this.data.preconditioner.design.describe(column);
    return new NumericalError(
      `in these units the ridge penalty swamps ${term} beyond double precision. ` +
        "Centre and scale x, or use chebyshev() in place of raw powers.",
      column,
    );
  }
}

/** So many rows of a triangle share their leading zeros. */
const BAND = 64;

/** The products of an upper triangle's rows with m vectors, by rows. Those below the diagonal may be known to vanish. */
function upperProducts(upper: Panel, vectors: Panel, triangular: boolean): Panel {
  const m = vectors.count;
  const products = Panel.allocate(m, m);
  for (let i = 0; i < m; i += BAND) {
    const rows = new Panel(upper.address(i, i), Math.min(BAND, m - i), m - i, upper.stride);
    const j = triangular ? i : 0;
    addInnerProducts(rows, vectors.slice(j).below(i), products.slice(i).below(j));
  }
  return products;
}
