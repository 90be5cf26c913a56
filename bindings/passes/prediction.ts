import { concatenate, mergeFields, type Pass } from "./pass.js";
import { type Estimate, FittedValues } from "./tiles/fitted-values.js";

/** Each is n×q, with NaN for a row that is left out or cannot be estimated. What is not wanted is empty. */
export interface Predictions {
  readonly fitted: Float64Array;
  /** y less those, if the batch has y. */
  readonly residuals: Float64Array;
  /** ‖Kᵀa‖² */
  readonly variances: Float64Array;
}

export interface Predicting extends Estimate {
  readonly withVariances?: boolean;
}

const NONE = /* @__PURE__ */ new Float64Array();

/** Evaluates an estimate at each row. Any y in the tile is left as it is. */
export const predictionPass: Pass<Predicting, Predictions> = {
  name: "prediction",

  start(reader, args) {
    const { design, tile, batch } = reader;
    const fittedValues = FittedValues.of(reader, args, args.withVariances);
    const fitted = reader.perRow(design.outputs);
    const residuals = batch.y ? reader.perRow(design.outputs) : NONE;
    const variances = args.withVariances ? reader.perRow(design.outputs) : NONE;
    const squares = fittedValues.variances;
    return {
      visit(rows) {
        const values = fittedValues.compute(rows);
        tile.deliver(values, fitted);
        if (batch.y) tile.deliver(fittedValues.residuals(rows), residuals);

        // Outputs that share an equation share this too.
        if (args.withVariances)
          tile.deliver(squares.every(squares.count > 1 ? 1 : 0, 0, design.outputs), variances);
      },
      finish: () => ({ fitted, residuals, variances }),
    };
  },

  merge: /* @__PURE__ */ mergeFields<Predictions>({
    fitted: concatenate,
    residuals: concatenate,
    variances: concatenate,
  }),
};
