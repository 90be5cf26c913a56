import { gramUpdate } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { rootWeights, sumScaledRows } from "../core/tile-ops.js";
import { add, concatenate, mergeFields, type Pass } from "./pass.js";
import { type Estimate, FittedValues } from "./tiles/fitted-values.js";

export interface Scatter {
  /** n×q, with NaN for a row that does not count. */
  readonly fitted: Float64Array;
  readonly residuals: Float64Array;
  /** The upper triangles of two q×q matrices: Σ w·r rᵀ, and on how many rows both outputs were observed. */
  readonly scatter: Float64Array;
  readonly pairs: Float64Array;
}

/** The residuals of the rows that were fitted, and how they vary together. It leaves the tile as it is. */
export const scatterPass: Pass<Estimate, Scatter> = {
  name: "scatter",

  start(reader, estimate) {
    const { tile, blocks, design } = reader;
    const q = design.outputs;
    // A row that was fitted has a fitted value, however little its weight let it say about the rank.
    const fittedValues = FittedValues.of(reader, { ...estimate, nullVectors: new Float64Array() });
    const [fitted, residuals] = tabulate(2, () => reader.perRow(q));
    const [scatter, pairs] = tabulate(2, () => Panel.allocate(q, q));
    const roots = Panel.allocate(1, tile.height);
    return {
      visit(rows) {
        const r = fittedValues.compute(rows);
        const addTo = (sums: Panel): void => {
          for (let output = 0; output < q; output++) blocks?.mask(output, r.slice(output, 1));
          gramUpdate(rows, r, sums);
        };
        tile.deliver(r, fitted);
        tile.deliver(fittedValues.residuals(rows), residuals);
        if (reader.weighted) {
          rootWeights(rows, tile.weights.at, 1, roots.at);
          sumScaledRows(rows, roots, r, r);
        }
        addTo(scatter);
        r.fill(1);
        addTo(pairs);
      },
      finish: () => ({ fitted, residuals, scatter: scatter.save(), pairs: pairs.save() }),
    };
  },

  merge: /* @__PURE__ */ mergeFields<Scatter>({
    fitted: concatenate,
    residuals: concatenate,
    scatter: add,
    pairs: add,
  }),
};
