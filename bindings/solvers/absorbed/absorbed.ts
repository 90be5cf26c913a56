// What a solution keeps of its absorbed effects.

import { addProduct } from "../../core/blas.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { heap, scoped } from "../../core/workspace.js";
import type { Batch } from "../../data/batch.js";
import type { Level } from "../../data/types.js";
import type { Design } from "../../design/design.js";
import { Reader } from "../../passes/tiles/reader.js";
import type { Solution } from "../linear/solution.js";

export interface FactorEffects {
  /** In sorted order. Dates are epoch milliseconds. */
  readonly levels: Level[];
  /** One for each level. For several outputs, levels×q in row-major order. */
  readonly values: Float64Array;
}

export class Absorbed {
  constructor(
    /** For each factor, a row for each level: the effects that go with each of the `vectorsOf` the solution. */
    readonly tables: readonly Float64Array[],
    /** For each response, the constant that its working columns hold beyond the terms. */
    readonly intercepts: Float64Array,
    /** A row cannot be estimated if a null vector has a larger value there. */
    readonly tolerance: number,
  ) {}

  /** The effects of each factor, by its name. */
  effects({ preconditioner }: Solution): Record<string, FactorEffects> {
    const { design, outputs } = preconditioner;
    const q = outputs.length;
    const entries = absorbedLevels(design).map((levels, f) => {
      const table = this.tables[f];
      const values = new Float64Array(levels.length * q).map((_, at) => {
        const v = at % q;
        const effect = table[((at - v) / q) * (table.length / levels.length) + v];
        return (f > 0 ? effect : effect + this.intercepts[v]) / outputs[v].scale;
      });
      return [design.specification.absorb?.[f], { levels: [...levels], values }];
    });
    return Object.fromEntries(entries);
  }

  /** The values of the terms and the effects together, n×q. They are NaN where a null vector has one. */
  predict(solution: Solution, batch: Batch): Float64Array {
    const { design, equations, outputs } = solution.preconditioner;
    const { tables, tolerance } = this;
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
}

export function absorbedLevels({ inputs }: Design): (readonly Level[])[] {
  return inputs.filter(({ absorbed }) => absorbed).map(({ levels = [] }) => levels);
}

/**
 * The working coefficients of each response, and then of the whole model's null vectors: one for each dependent
 * term, and a last one that has only effects.
 */
export function vectorsOf({ preconditioner, working, nullVectors }: Solution): Float64Array[] {
  const { unknowns: m, responses } = preconditioner.design;
  const split = (values: Float64Array, count: number): Float64Array[] =>
    tabulate(count, (v) => values.subarray(v * m, (v + 1) * m));
  return [
    ...split(working, responses),
    ...split(nullVectors, nullVectors.length / m),
    new Float64Array(m),
  ];
}
