import { addProduct, rowProducts } from "../core/blas.js";
import { checkLevel, checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { makeBatch } from "../data/batch.js";
import type { Table } from "../data/table.js";
import type { Column, NewRows } from "../data/types.js";
import { criticalT } from "../inference/distributions.js";
import { FittedValues, readNewRows } from "../inference/predict.js";
import { Reader } from "../passes/tiles/reader.js";
import { type Solution, varianceFactor } from "../solvers/linear/report.js";
import { Fit } from "./result.js";

export interface IntervalOptions {
  /** 0.95 by default. */
  readonly level?: number;
  /** The precision weights of the new observations. */
  readonly weights?: Column;
}

/** Each array is n×q, row-major. A row that cannot be estimated is NaN. Under a ridge penalty, which biases the fit, the bounds are NaN. */
export interface Intervals {
  readonly fit: Float64Array;
  /** Of the fitted values. */
  readonly standardErrors: Float64Array;
  /** Bounds on the model's true value. */
  readonly confidenceLower: Float64Array;
  readonly confidenceUpper: Float64Array;
  /** Bounds on a new observation. A weighted fit has them only if `weights` is given, and one with blocks never. */
  readonly predictionLower?: Float64Array;
  readonly predictionUpper?: Float64Array;
}

/** Predictions at new rows with their uncertainty, by Student's t. */
export function intervals(design: Fit, newX: NewRows, options?: IntervalOptions): Intervals {
  const solution = Fit.solutionOf(design);
  const given = checkOptions("intervals()'s options", options, ["level", "weights"]);
  const level = checkLevel(given.level);
  const { preconditioner, counts } = solution;
  const { outputs: q, specification, coupling } = preconditioner.design;
  const { x, weights } = makeBatch(readNewRows(preconditioner.design, newX).x, null, given);

  // The deviation of each output's error at weight 1.
  const s = tabulate(q, (o) => solution.residualStandardDeviation[coupling.sumOf(o)]);
  const sigmas = s.map((value, o) => value * (specification.metric?.deviations[o] ?? 1));
  const { fit, variances } = evaluate(solution, x);
  const units = (coupling.metric ? sigmas : s).map(
    (value) => value * 2 ** -preconditioner.weightExponent,
  );
  const standardErrors = variances.map((variance, at) => Math.sqrt(variance) * units[at % q]);

  const t = solution.ridge > 0 ? NaN : criticalT(level, solution.degreesOfFreedom);
  const bounds = (errors: Float64Array): Float64Array[] =>
    [-t, t].map((by) => fit.map((value, at) => value + by * errors[at]));
  const [confidenceLower, confidenceUpper] = bounds(standardErrors);
  const confidence = { fit, standardErrors, confidenceLower, confidenceUpper };
  if (counts.blocked || (counts.weighted && !weights)) return confidence;

  const rootOf = (row: number): number => (weights ? Math.sqrt(weightAt(weights, row)) : 1);
  const [predictionLower, predictionUpper] = bounds(
    standardErrors.map((error, at) =>
      Math.hypot(error, sigmas[at % q] / rootOf(Math.floor(at / q))),
    ),
  );
  return { ...confidence, predictionLower, predictionUpper };
}

function weightAt(weights: Table, row: number): number {
  const weight = weights.number(row, 0);
  if (weight >= 0 && weight < Infinity) return weight;
  throw new RangeError(
    `weights[${row}] must be finite and non-negative, got ${show(weights.cell(row, 0))}`,
  );
}

/** The fitted values, and ‖Kᵀa‖² for their rows a of the working design. */
function evaluate(solution: Solution, x: Table): { fit: Float64Array; variances: Float64Array } {
  const { design } = solution.preconditioner;
  const { unknowns, outputs } = design;
  const fit = new Float64Array(x.rows * outputs).fill(NaN);
  const variances = fit.slice();
  if (x.rows === 0) return { fit, variances };

  scoped(() => {
    const reader = new Reader(design, makeBatch(x, null));
    const { tile } = reader;
    const fittedValues = new FittedValues(solution, reader);
    const { panel } = fittedValues;
    const z = Panel.allocate(unknowns, tile.height);
    const sum = Panel.allocate(1, tile.height).at;
    const factors = design.equations.map((_, e) => design.ownOfEach(e, varianceFactor(solution)));
    reader.each((rows) =>
      fittedValues.each(rows, (output, values) => {
        // Separable outputs have their design, and so this sum, in common.
        const factor = factors.at(output);
        if (factor) {
          z.fill(0);
          addProduct(rows, panel, factor, z);
          rowProducts(rows, z, z, sum);
          fittedValues.blank(sum);
        }
        fittedValues.blank(values);
        tile.deliver(values, fit, output, outputs);
        tile.deliver(sum, variances, output, outputs);
      }),
    );
  });
  return { fit, variances };
}
