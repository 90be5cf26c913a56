import { axpy } from "../core/blas.js";
import { checkOptions } from "../core/checks.js";
import { Panel } from "../core/panel.js";
import { scoped } from "../core/workspace.js";
import { type Batch, checkNotEmpty, makeBatch, WEIGHT_OPTIONS } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import type { Data, Predictors } from "../data/types.js";
import { Influence } from "../inference/influence.js";
import { FittedValues } from "../inference/predict.js";
import { SameData } from "../inference/same-data.js";
import { Scatter } from "../inference/scatter.js";
import { asStatistic, type Statistic } from "../inference/statistic.js";
import { Reader } from "../passes/tiles/reader.js";
import type { Solution } from "../solvers/linear/report.js";
import type { WeightOptions } from "./options.js";
import { Fit } from "./result.js";

/** Rows align with the input. One that was omitted is NaN, and one without weight has no influence. */
export interface Diagnostics<S extends Statistic = Statistic> {
  /** n×q, row-major. */
  readonly fitted: Float64Array;
  /** y less the fitted values, without weights. */
  readonly residuals: Float64Array;
  /** The trace of each observation's block of the hat matrix. They sum to the rank. */
  readonly leverage: Float64Array;
  /** n, or n×q for separate outputs. */
  readonly cooksDistance: Float64Array;
  /** The weighted sum of squares of the residuals that observations have when each is left out. */
  readonly press: S;
  /** Standard errors that allow the errors' variance to differ from row to row. Laid out like the coefficients. */
  readonly hc3StandardErrors: Float64Array;
  /** q×q: Σ w·r rᵀ over the degrees of freedom. Its inverse is the `metric` for a feasible generalised fit. */
  readonly residualCovariance: Float64Array;
}

/** Goes over the data of a fit again, which must come with the same weights, to see how each row bears on it. */
export function diagnose<S extends Statistic>(
  fit: Fit<S>,
  x: Predictors,
  y: Data,
  options?: WeightOptions,
): Diagnostics<S> {
  const solution = Fit.solutionOf(fit);
  const { design } = solution.preconditioner;
  const weighting = checkOptions("diagnose()'s options", options, WEIGHT_OPTIONS);
  const batch = design.select(
    checkNotEmpty(
      makeBatch(
        readTable("x", x, design.predictors),
        readTable("y", y, design.layout.outputs),
        weighting,
      ),
    ),
  );
  if (batch.blocks && !solution.counts.blocked)
    throw new RangeError("diagnose() was given weightBlocks, but the fit had none");
  const fitted = new Float64Array(batch.x.rows * design.outputs).fill(NaN);
  const residuals = fitted.slice();

  /** Writes the fitted values and residuals of the reader's tile, and leaves the residuals in a panel. */
  const recorder = (reader: Reader, own: Solution): ((rows: number) => Panel) => {
    const { tile } = reader;
    const fittedValues = new FittedValues(own, reader);
    const panel = Panel.allocate(design.outputs, tile.height);
    return (rows) => {
      fittedValues.each(rows, (output, values) => {
        fittedValues.blank(values);
        tile.deliver(values, fitted, output, design.outputs);
        panel.copy(output, tile.y, output);
        axpy(rows, -1, values, panel.address(output));
        tile.deliver(panel.address(output), residuals, output, design.outputs);
      });
      return panel;
    };
  };

  return scoped(() => {
    if (batch.weights || batch.blocks) {
      // Rows without weight have fitted values too, where their x allows it.
      const everyRow: Batch = { ...batch, weights: null, blocks: null };
      const reader = new Reader(design, everyRow);
      reader.each(recorder(reader, solution), { lenient: true });
    }

    const reader = new Reader(design, batch);
    // A row that was fitted has a fitted value, however little its weight let it say about the rank.
    const record = recorder(reader, { ...solution, nullVectors: new Float64Array() });
    const scatter = new Scatter(solution, reader);
    const sameData = new SameData(solution);
    const influence = new Influence(solution, reader, sameData);
    const { leverage, cooksDistance } = influence;
    const blank = (row: number): void => {
      for (const values of [fitted, residuals, leverage, cooksDistance]) {
        const cols = values.length / batch.x.rows;
        values.fill(NaN, row * cols, (row + 1) * cols);
      }
    };
    const visit = (rows: number): void => {
      scatter.add(rows, record(rows));
      influence.visit(rows);
    };
    sameData.check(reader.each(visit, { onOmit: blank }));
    return {
      fitted,
      residuals,
      leverage,
      cooksDistance,
      press: asStatistic(design, influence.press()),
      hc3StandardErrors: influence.robustErrors(),
      residualCovariance: scatter.covariance(),
    };
  });
}
