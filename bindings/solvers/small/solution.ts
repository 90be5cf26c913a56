import { innerProduct } from "../../core/arrays.js";
import { exponentOf, norm, tabulate } from "../../core/numbers.js";
import {
  CONSTANT,
  END,
  ERROR_ESTIMATE,
  EXPLAINED,
  factorInRecord,
  HOUSEHOLDER,
  LEVEL,
  LOG_WEIGHTS,
  OBSERVATIONS,
  OMITTED,
  RANGE,
  REFINED,
  SQUARES,
  WEIGHT_SUM,
} from "../../core/small.js";
import { domainOf, NO_ROWS, type RowCounts } from "../../design/counts.js";
import type { Design } from "../../design/design.js";
import { type AffineMap, makeAffineMap } from "../../design/preconditioning/affine-map.js";
import type { Chebyshev } from "../../design/preconditioning/chebyshev.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { Shifted } from "../../design/preconditioning/shifted.js";
import type { Learned, WorkingBasis } from "../../design/preconditioning/working-basis.js";
import { hasConstraints, type Solution } from "../linear/solution.js";

type Sums = "residualSumOfSquares" | "residualStandardDeviation" | "rSquared";

/** The part of a solution that a caller can read without calling anything. */
export interface Estimates
  extends
    Record<Sums, ArrayLike<number>>,
    Pick<Solution, "coefficients" | "standardErrors" | "aliased" | "conditionNumber" | "method">,
    Pick<Solution, "refined" | "errorEstimate" | "ridge" | "parameters" | "degreesOfFreedom">,
    Pick<Solution, "figures"> {
  readonly counts: Pick<RowCounts, "observations" | "omitted">;
}

/** The figures of which a list of fits has one or more for each. */
export const LISTED = [
  "coefficients",
  "standardErrors",
  "residualSumOfSquares",
  "residualStandardDeviation",
  "rSquared",
] as const;
export type Listed = Record<(typeof LISTED)[number], ArrayLike<number>> &
  Pick<Estimates, "aliased" | "counts" | "figures">;

/** Most groups are only listed, so their whole solutions are made on demand. */
export interface Deferred extends Listed {
  complete(): Solution;
}

export function rankOf({ unknowns }: Design, listed: Listed): number {
  const { aliased, figures } = listed;
  if (hasConstraints(listed)) return (listed as Solution).parameters;
  return unknowns - aliased.length - (figures?.active?.length ?? 0);
}

/** What the kernel found. Most small fits are only read, so the whole solution is made on demand. It holds no data. */
export class SmallSolution {
  constructor(
    private readonly design: Design,
    /** Null if the kernel centred the inputs itself. */
    private readonly workingBasis: WorkingBasis | null,
    /** Its record, with the coefficients and their errors in the caller's units. */
    private readonly saved: ArrayLike<number>,
    private readonly conditionNumber: number,
  ) {}

  learned(): Learned[] {
    return this.workingBasis?.learned() ?? [];
  }

  estimates(): Estimates {
    const { saved } = this;
    const m = this.design.unknowns;
    const observations = saved[OBSERVATIONS];
    const squares = saved[SQUARES];
    const sigma = Math.sqrt(squares / (observations - m));
    const coefficients = new Float64Array(m);
    const standardErrors = new Float64Array(m);
    for (let k = 0; k < m; k++) {
      coefficients[k] = saved[END + k];
      standardErrors[k] = sigma * saved[END + m + k];
    }
    return {
      coefficients,
      standardErrors,
      aliased: [],
      conditionNumber: Math.max(1, this.conditionNumber),
      method: saved[HOUSEHOLDER] ? "qr" : "cholesky",
      refined: saved[REFINED] > 0,
      errorEstimate: saved[ERROR_ESTIMATE],
      ridge: 0,
      parameters: m,
      degreesOfFreedom: observations - m,
      counts: { observations, omitted: saved[OMITTED] },
      residualSumOfSquares: [squares],
      residualStandardDeviation: [sigma],
      rSquared: [saved[EXPLAINED] / (saved[EXPLAINED] + squares)],
    };
  }

  complete(): Solution {
    const { design, saved } = this;
    const m = design.unknowns;
    const estimates = this.estimates();
    const { working, centres, height, r, inverse } = factorInRecord(saved, m);
    const constant = saved[CONSTANT];
    const level = constant === design.equations[0].constant ? null : saved[LEVEL];
    const n = saved[OBSERVATIONS];
    const [sum, logarithm] = [saved[WEIGHT_SUM] || n, saved[LOG_WEIGHTS]];
    const range = [saved[RANGE], saved[RANGE + 1]] as const;

    const columns = tabulate(m, (k) => r.map((row) => row[k]));
    const fitted = r.map((row) => innerProduct(row, working));
    // The kernel leaves the inputs in the caller's units, but working columns are of order one.
    const maps = columns.map((column, k) => {
      const kept = this.workingBasis || k === constant;
      return makeAffineMap(kept ? 0 : exponentOf(norm(column) / Math.sqrt(sum)), centres[k]);
    });
    const unscaled = (vector: number[]): number[] => vector.map((v, k) => v / maps[k].scale);
    const workingBasis =
      this.workingBasis ??
      (design.identity ? Shifted.about(maps, constant, level) : lineAbout(design, maps[1]));
    return {
      ...estimates,
      preconditioner: new Preconditioner(design, [workingBasis], [makeAffineMap(0, height)], 0),
      working: Float64Array.from(unscaled(working)),
      unscaledErrors: Float64Array.from(working, (_, k) => saved[END + m + k]),
      covarianceFactor: Float64Array.from(inverse.flatMap(unscaled)),
      hatFactor: null,
      sparse: null,
      nullVectors: new Float64Array(),
      moments: {
        squares: Float64Array.of(
          ...columns.map((column, k) => innerProduct(column, column) * maps[k].scale ** 2),
          innerProduct(fitted, fitted) + saved[SQUARES],
        ),
        products: Float64Array.from(
          columns,
          (column, k) => innerProduct(column, fitted) * maps[k].scale,
        ),
      },
      ranges: [],
      domain: domainOf(design, range),
      counts: {
        ...NO_ROWS,
        ...estimates.counts,
        range,
        dimensions: n,
        weightSum: sum,
        logDeterminant: logarithm,
        weighted: sum !== n || logarithm !== 0,
      },
      constants: constant < 0 ? 0 : 1,
      residualSumOfSquares: Float64Array.from(estimates.residualSumOfSquares),
      residualStandardDeviation: Float64Array.from(estimates.residualStandardDeviation),
      rSquared: Float64Array.from(estimates.rSquared),
      unexplained: Float64Array.of(saved[SQUARES] / (saved[EXPLAINED] + saved[SQUARES])),
    };
  }
}

/** The working basis of `polynomial(1)` whose second column is a plain one, mapped as given. */
function lineAbout({ equations: [line] }: Design, affineMap: AffineMap): WorkingBasis {
  return line.adapt({ mapping: { affineMap, gain: 1, values: 2 } } as Chebyshev);
}
