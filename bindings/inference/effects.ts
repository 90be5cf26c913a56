// Absorbed effects, as they are read back and in predictions.

import { addProduct } from "../core/blas.js";
import { Panel } from "../core/panel.js";
import { heap, scoped } from "../core/workspace.js";
import type { Batch } from "../data/batch.js";
import type { Level } from "../data/types.js";
import { Reader } from "../passes/tiles/reader.js";
import { type Absorbed, absorbedLevels, vectorsOf } from "../solvers/absorbed/absorbed.js";
import type { Solution } from "../solvers/linear/report.js";

export interface FactorEffects {
  /** In sorted order. Dates are epoch milliseconds. */
  readonly levels: Level[];
  /** One for each level. For several outputs, levels×q in row-major order. */
  readonly values: Float64Array;
}

/** @internal */
export function effectsOf({ preconditioner, absorbed }: Solution): Record<string, FactorEffects> {
  if (!absorbed) return {};
  const { design, outputs } = preconditioner;
  const q = outputs.length;
  const entries = absorbedLevels(design).map((levels, f) => {
    const table = absorbed.tables[f];
    const values = new Float64Array(levels.length * q).map((_, at) => {
      const v = at % q;
      const effect = table[((at - v) / q) * (table.length / levels.length) + v];
      return (f > 0 ? effect : effect + absorbed.intercepts[v]) / outputs[v].scale;
    });
    return [design.specification.absorb?.[f], { levels: [...levels], values }];
  });
  return Object.fromEntries(entries);
}

/** @internal The values of the terms and the effects together, n×q. They are NaN where a null vector has one. */
export function predictAbsorbed(solution: Solution, batch: Batch): Float64Array {
  const { design, equations, outputs } = solution.preconditioner;
  const { tables, tolerance } = solution.absorbed as Absorbed;
  const vectors = vectorsOf(solution);
  const { length: count } = vectors;
  return scoped(() => {
    const reader = new Reader(design, batch);
    const { tile } = reader;
    const [inputs] = reader.inputs;
    const columns = Panel.allocate(design.columns, tile.height);
    const values = Panel.allocate(count, tile.height);
    const x = Panel.allocate(count, design.columns);
    vectors.forEach((vector, v) => x.view(v).set(vector));
    const fitted = reader.perRow(outputs.length);
    reader.each((rows) => {
      equations[0].evaluate(rows, inputs, null, columns);
      addProduct(rows, columns, x, values.fill(0));
      for (let v = 0; v < count; v++) {
        const own = values.view(v);
        inputs.slice(-tables.length).forEach((codes, f) => {
          for (let i = 0; i < rows; i++) own[i] += tables[f][heap[codes / 8 + i] * count + v];
        });
        for (let i = 0; i < rows; i++) {
          if (v < outputs.length) own[i] /= outputs[v].scale;
          else if (Math.abs(own[i]) > tolerance) outputs.forEach((_, k) => values.set(k, i, NaN));
        }
      }
      tile.deliver(values.slice(0, outputs.length), fitted);
    });
    return fitted;
  });
}

/** @internal For what needs the variances of the effects, which are never computed. */
export function refuseAbsorbed(what: string, { absorbed }: Solution): void {
  if (absorbed) {
    throw new TypeError(
      `${what} cannot be combined with absorb, since it needs the effects' own variances. ` +
        "Make the factors terms of the model.",
    );
  }
}
