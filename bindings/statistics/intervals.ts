import { checkLevel, checkOptions } from "../checks.js";
import { makeBatch } from "../data/batch.js";
import type { Table } from "../data/table.js";
import type { Column, NewRows } from "../data/types.js";
import { show } from "../errors.js";
import { tabulate } from "../numbers.js";
import { Fit } from "../result/fit.js";
import { Predictor, readNewRows } from "../result/predict.js";
import { type Solution, varianceFactor } from "../solve/report.js";
import { Reader } from "../tiles/reader.js";
import { addProduct, Panel, rowProducts } from "../wasm/panel.js";
import { scoped } from "../wasm/workspace.js";
import { criticalT } from "./distributions.js";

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
export function intervals(model: Fit, newX: NewRows, options?: IntervalOptions): Intervals {
  const solution = Fit.solutionOf(model);
  const given = checkOptions("intervals()'s options", options, ["level", "weights"]);
  const level = checkLevel(given.level);
  const { frame, census } = solution;
  const { outputs: q, specification, pooled } = frame.model;
  const { x, weights } = makeBatch(readNewRows(frame.model, newX).x, null, given);

  // The deviation of each output's error at weight 1.
  const s = tabulate(q, (o) => solution.residualStandardDeviation[pooled ? 0 : o]);
  const sigmas = s.map((value, o) => value * (specification.metric?.deviations[o] ?? 1));
  const { fit, variances } = evaluate(solution, x);
  const units = (frame.model.coupled ? s : sigmas).map(
    (value) => value * 2 ** -frame.weightExponent,
  );
  const standardErrors = variances.map((variance, at) => Math.sqrt(variance) * units[at % q]);

  const t = solution.ridge > 0 ? NaN : criticalT(level, solution.degreesOfFreedom);
  const bounds = (errors: Float64Array): Float64Array[] =>
    [-t, t].map((by) => fit.map((value, at) => value + by * errors[at]));
  const [confidenceLower, confidenceUpper] = bounds(standardErrors);
  const confidence = { fit, standardErrors, confidenceLower, confidenceUpper };
  if (census.blocked || (census.weighted && !weights)) return confidence;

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
  const { model } = solution.frame;
  const { unknowns, outputs } = model;
  const fit = new Float64Array(x.rows * outputs).fill(NaN);
  const variances = fit.slice();
  if (x.rows === 0) return { fit, variances };

  scoped(() => {
    const reader = new Reader(model, makeBatch(x, null));
    const { tile } = reader;
    const predictor = new Predictor(solution, reader);
    const { design } = predictor;
    const z = Panel.allocate(unknowns, tile.height);
    const sum = Panel.allocate(1, tile.height).at;
    const factors = model.equations.map((_, e) => model.ownOfEach(e, varianceFactor(solution)));
    reader.each((rows) =>
      predictor.each(rows, (output, values) => {
        // Separable outputs have their design, and so this sum, in common.
        const factor = factors.at(output);
        if (factor) {
          z.fill(0);
          addProduct(rows, design, factor, z);
          rowProducts(rows, z, z, sum);
          predictor.blank(sum);
        }
        predictor.blank(values);
        tile.deliver(values, fit, output, outputs);
        tile.deliver(sum, variances, output, outputs);
      }),
    );
  });
  return { fit, variances };
}
