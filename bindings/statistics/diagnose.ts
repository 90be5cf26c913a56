import { checkOptions } from "../checks.js";
import { type Batch, checkNotEmpty, makeBatch } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import type { Data, Predictors } from "../data/types.js";
import { WEIGHT_OPTIONS, type WeightOptions } from "../options.js";
import { asStatistic, Fit, type Statistic } from "../result/fit.js";
import { Predictor } from "../result/predict.js";
import type { Solution } from "../solve/report.js";
import { Reader } from "../tiles/reader.js";
import { Panel } from "../wasm/panel.js";
import { kernels, scoped } from "../wasm/workspace.js";
import { Influence } from "./influence.js";
import { SameData } from "./same-data.js";
import { Scatter } from "./scatter.js";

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
  const { model } = solution.frame;
  const weighting = checkOptions("diagnose()'s options", options, WEIGHT_OPTIONS);
  const batch = model.select(
    checkNotEmpty(
      makeBatch(
        readTable("x", x, model.predictors),
        readTable("y", y, model.layout.outputs),
        weighting,
      ),
    ),
  );
  if (batch.blocks && !solution.census.blocked)
    throw new RangeError("diagnose() was given weightBlocks, but the fit had none");
  const fitted = new Float64Array(batch.x.rows * model.outputs).fill(NaN);
  const residuals = fitted.slice();

  /** Writes the fitted values and residuals of the reader's tile, and leaves the residuals in a panel. */
  const recorder = (reader: Reader, own: Solution): ((rows: number) => Panel) => {
    const { tile } = reader;
    const predictor = new Predictor(own, reader);
    const panel = Panel.allocate(model.outputs, tile.height);
    return (rows) => {
      predictor.each(rows, (output, values) => {
        predictor.blank(values);
        tile.deliver(values, fitted, output, model.outputs);
        panel.copy(output, tile.y, output);
        kernels.axpy(rows, -1, values, panel.address(output));
        tile.deliver(panel.address(output), residuals, output, model.outputs);
      });
      return panel;
    };
  };

  return scoped(() => {
    if (batch.weights || batch.blocks) {
      // Rows without weight have fitted values too, where their x allows it.
      const everyRow: Batch = { ...batch, weights: null, blocks: null };
      const reader = new Reader(model, everyRow);
      reader.each(recorder(reader, solution), { lenient: true });
    }

    const reader = new Reader(model, batch);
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
      press: asStatistic(model, influence.press()),
      hc3StandardErrors: influence.robustErrors(),
      residualCovariance: scatter.covariance(),
    };
  });
}
