import { makeBatch } from "../data/batch.js";
import { readTable } from "../data/forms.js";
import type { Solution } from "../solve/report.js";
import { Reader } from "../tiles/reader.js";
import { Panel } from "../wasm/panel.js";
import { heap, kernels, scoped } from "../wasm/workspace.js";

/**
 * The model's values at x, n×q. They come from the working coefficients, which unlike those of raw
 * powers or of uncentred columns do not cancel.
 */
export function predict({ frame, working, coefficients }: Solution, x: unknown): Float64Array {
  const { model } = frame;
  const { outputs, unknowns, responses } = model;
  const table = readTable("x", x, model.layout.predictors);
  if (table.rows === 0) return new Float64Array(0);
  const values = new Float64Array(table.rows * outputs);
  if (model.specification.missing === "omit") values.fill(NaN);

  scoped(() => {
    const reader = new Reader(model, makeBatch(table, null));
    const { tile } = reader;

    const size = model.equations.reduce((most, equation) => Math.max(most, equation.size), 0);
    const design = Panel.allocate(size, tile.height);
    const sums = Panel.allocate(2, tile.height);
    const weights = Panel.allocate(outputs, size);
    for (let output = 0; output < outputs; output++) {
      const { size, first, step } = model.equations[model.equationOf(output)];
      const start = model.responseOf(output) * unknowns + first;
      for (let k = 0; k < size; k++) weights.set(output, k, working[start + k * step]);
    }

    reader.each((rows) => {
      for (let output = 0; output < outputs; output++) {
        const e = model.equationOf(output);
        const coordinates = frame.equations[e];
        if (model.coupled || output === 0)
          coordinates.evaluate(rows, reader.inputs[e], null, design);
        const { scale, offset } = frame.outputs[output];
        sums.view(0).fill(offset);
        kernels.combine(rows, size, design.at, design.stride, weights.address(output), 1, sums.at);
        kernels.shift(rows, sums.at, 1 / scale, 0, sums.at);

        // The working column of ones stands for an input that was constant, but need not be so now.
        if (coordinates.level !== null) {
          const input = reader.inputs[e].address(coordinates.constant);
          const coefficient =
            coefficients[frame.constantOf(output) * responses + model.responseOf(output)];
          kernels.shift(rows, input, 1, coordinates.level, sums.address(1));
          kernels.axpy(rows, coefficient, sums.address(1), sums.at);
        }
        const from = sums.at / 8;
        for (let i = 0; i < rows; i++) values[tile.position(i) * outputs + output] = heap[from + i];
      }
    });
  });
  return values;
}
