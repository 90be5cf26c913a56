import { addProduct } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { type DoubleDouble, minus, over, plus, times } from "../../core/double-double.js";
import { NumericalError } from "../../core/errors.js";
import { exponentOf, norm, tabulate, timesPowerOfTwo } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import { QrFactor } from "../../linalg/qr-factor.js";
import { Conversion } from "./conversion.js";
import type { Reduction } from "./reduction.js";

/** The longest penalty column whose square the folds can take. */
const HEAVIEST = 1e120;

/**
 * λ‖β‖² as rows to be fitted to zero: one for each term, which gives its reported coefficient. The
 * terms that make up a constant have their mean taken off, which frees an intercept altogether.
 *
 * It lasts for one scope.
 */
export class Penalty {
  private readonly conversion: Conversion;
  private readonly constants: number[][];
  /** λ = multiplier·4ᵉ. The weights are 2ᵉ in working units, so that no root need be rounded. */
  private readonly multiplier: number;
  private readonly weights: number[];

  constructor(
    readonly lambda: number,
    /** The data alone. */
    readonly data: Reduction,
  ) {
    const { preconditioner } = data;
    const e = exponentOf(Math.sqrt(lambda));
    this.conversion = new Conversion(preconditioner);
    this.constants = this.conversion.constants();
    this.multiplier = timesPowerOfTwo(lambda, -2 * e);
    this.weights = preconditioner
      .units()
      .map(({ exponent, divisor }) =>
        timesPowerOfTwo(1 / divisor, e - exponent - preconditioner.weightExponent),
      );
  }

  /** The triangle of the data and these rows together. */
  augment(): QrFactor {
    const { factor, guess, preconditioner } = this.data;
    const { unknowns, responses } = factor.shape;
    const root = Math.sqrt(this.multiplier);
    return scoped(() => {
      const columns = Panel.allocate(factor.width, unknowns);
      for (let k = 0; k < unknowns; k++) {
        const column = this.image(this.conversion.column(k)).map(([high]) => root * high);
        if (!(norm(column) < HEAVIEST)) throw overwhelmed(preconditioner.design.describe(k), k);
        columns.view(k).set(column);
      }
      if (guess)
        addProduct(
          unknowns,
          columns,
          Panel.from(guess, responses, unknowns),
          columns.slice(unknowns),
          -1,
        );
      const r = factor.upload();
      factor.update(unknowns, columns, r);
      return new QrFactor(factor.shape, r.save());
    });
  }

  /** Its value for vector v. */
  squares(x: DDPanel, v: number): number {
    return (
      this.multiplier * norm(this.image(this.conversion.convert(x, v)).map(([high]) => high)) ** 2
    );
  }

  /** The residual sum of squares of the data alone, for each response. */
  misfit(x: DDPanel): number[] {
    const { factor, guess } = this.data;
    const { responses } = factor.shape;
    const steps = x.high
      .slice(0, responses)
      .save()
      .map((value, at) => value - (guess?.[at] ?? 0));
    const products = factor.misfit(steps);
    return tabulate(responses, (v) => Math.max(products(v, v), 0));
  }

  /** Adds its rows' share to what a pass of `Residuals` measured. */
  addTo(measured: Float64Array, x: DDPanel): Float64Array {
    const m = x.high.length;
    return scoped(() => {
      const sums = DDPanel.from(measured, m + 1);
      const gradient = DDPanel.allocate(1, m);
      for (let v = 0; v < sums.high.count; v++) {
        const pulls = this.weigh(this.image(this.conversion.convert(x, v)));
        this.centre(pulls).forEach((pull, i) =>
          gradient.set(0, i, times(pull, [this.multiplier, 0])),
        );
        this.conversion.pullBack(gradient);
        for (let i = 0; i < m; i++) sums.set(v, i, minus(sums.get(v, i), gradient.get(0, i)));
        sums.set(v, m, plus(sums.get(v, m), [this.squares(x, v), 0]));
      }
      return sums.halves.save();
    });
  }

  /**
   * With A = FᵀWF + λP and A⁻¹ = K Kᵀ, the covariance is A⁻¹FᵀWF A⁻¹. Returns a factor of that, and the
   * trace of the hat matrix, which is ‖R K‖² for the data's own R.
   */
  shrink(inverse: Panel): { covariance: Panel; trace: number } {
    const m = inverse.count;
    const multiply = (a: Panel, b: Panel): Panel => {
      const product = Panel.allocate(m, m);
      addProduct(m, a, b, product);
      return product;
    };
    const shrunk = multiply(this.data.factor.columns(), inverse);
    return { covariance: multiply(inverse, shrunk.transposed()), trace: norm(shrunk.save()) ** 2 };
  }

  private image(converted: DDPanel): DoubleDouble[] {
    return this.weigh(this.centre(this.weights.map((_, i) => converted.get(0, i))));
  }

  private weigh(values: DoubleDouble[]): DoubleDouble[] {
    return values.map((value, i) => (value[0] === 0 ? value : times(value, [this.weights[i], 0])));
  }

  private centre(values: DoubleDouble[]): DoubleDouble[] {
    for (const terms of this.constants) {
      const mean = over(terms.map((k) => values[k]).reduce(plus), terms.length);
      for (const k of terms) values[k] = terms.length > 1 ? minus(values[k], mean) : [0, 0];
    }
    return values;
  }
}

export function overwhelmed(description: string, column: number): NumericalError {
  return new NumericalError(
    `in these units the ridge penalty swamps ${description} beyond double precision. ` +
      "Centre and scale x, or use chebyshev() in place of raw powers.",
    column,
  );
}
