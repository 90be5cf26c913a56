import { type Batch, makeBatch } from "../data/batch.js";
import { readRowOrTable } from "../data/forms.js";
import type { Model } from "../model/model.js";
import { tabulate } from "../numbers.js";
import { type Solution, varianceFactor } from "../solve/report.js";
import { Reader } from "../tiles/reader.js";
import { Panel } from "../wasm/panel.js";
import { heap, kernels, scoped } from "../wasm/workspace.js";
import { RowSpace } from "./row-space.js";

/**
 * A model's values on the rows of a reader's tile. They come from the working coefficients, which
 * unlike those of raw powers or of uncentred columns do not cancel. It lasts for one scope.
 */
export class Predictor {
  /** The working columns of the latest output's equation. */
  readonly design: Panel;
  private readonly coefficients: Panel;
  private readonly values: number;
  /** For each equation, if some rows cannot be estimated. */
  private readonly spaces: readonly RowSpace[];
  private readonly uncentred: readonly (number[] | null)[];
  private inestimable: readonly number[] = [];

  constructor(
    private readonly solution: Solution,
    private readonly reader: Reader,
  ) {
    const { model, tile } = reader;
    const size = model.equations.reduce((most, equation) => Math.max(most, equation.size), 0);
    this.design = Panel.allocate(size, tile.height);
    this.values = Panel.allocate(1, tile.height).at;
    this.coefficients = Panel.allocate(model.outputs, size);
    for (let output = 0; output < model.outputs; output++) {
      const working = solution.working.subarray(model.responseOf(output) * model.unknowns);
      this.coefficients.view(output).set(model.ownOf(output, working));
    }
    this.uncentred = tabulate(model.outputs, (output) => uncentredTerms(solution, output));
    const { nullVectors } = solution;
    this.spaces = tabulate(
      nullVectors.length > 0 ? model.equations.length : 0,
      (e) =>
        new RowSpace(
          model.ownOfEach(e, nullVectors),
          model.ownOfEach(e, varianceFactor(solution)),
          tile.height,
        ),
    );
  }

  /** Sets a column to NaN on the rows where the latest output cannot be estimated. */
  blank(column: number): void {
    for (const i of this.inestimable) heap[column / 8 + i] = NaN;
  }

  /** Calls `visit` for each output in turn, with the address of its values, which it may overwrite. */
  each(rows: number, visit: (output: number, values: number) => void): void {
    const { design, reader, values } = this;
    const { model, equations, outputs } = this.solution.frame;
    outputs.forEach(({ scale, offset }, output) => {
      const e = model.equationOf(output);
      const coordinates = equations[e];
      if (e === output) {
        coordinates.evaluate(rows, reader.inputs[e], null, design);
        coordinates.depart?.(rows, reader.inputs[e], design);
        this.inestimable = this.spaces[e]?.outside(rows, design) ?? [];
      }
      const terms = this.uncentred[output];
      if (terms) {
        const lead = terms.length - reader.inputs[e].length;
        reader.tile.fill(values, lead > 0 ? terms[0] : 0);
        reader.inputs[e].forEach((x, k) => kernels.axpy(rows, terms[lead + k], x, values));
        return visit(output, values);
      }
      // The output's centre rides on the column of ones.
      if (coordinates.constant < 0) reader.tile.fill(values, 0);
      else kernels.shift(rows, design.address(coordinates.constant), offset, 0, values);
      kernels.combine(
        rows,
        coordinates.size,
        design.at,
        design.stride,
        this.coefficients.address(output),
        1,
        values,
      );
      if (scale !== 1) kernels.shift(rows, values, 1 / scale, 0, values);
      visit(output, values);
    });
  }
}

/** An intercept below this share of the centre of y would lose half its digits to it. */
const SWAMPED = 1e-8;

/**
 * An output's reported coefficients, if they predict better than the working ones. That is so for plain
 * columns whose centre a few huge rows have pulled far from the rest, and whose terms do not cancel there.
 */
function uncentredTerms(
  { frame, coefficients, working }: Solution,
  output: number,
): number[] | null {
  const { model } = frame;
  const [{ constant }] = frame.equations;
  if (model.coupled || !model.equations[0].plain || constant < 0) return null;
  const m = model.unknowns;
  const own = working.subarray(output * m, (output + 1) * m);
  const shares = frame.steps("uncentring").map(({ source, factor }) => factor * own[source]);
  const centre = frame.outputs[output].offset + own[constant];
  const intercept = shares.reduce((sum, share) => sum + share, centre);
  const size = shares.reduce((sum, share) => sum + Math.abs(share), 0);
  if (!(Math.abs(intercept) < SWAMPED * Math.abs(centre) && size <= 4 * Math.abs(centre)))
    return null;
  const terms = tabulate(m, (k) => coefficients[k * model.outputs + output]);
  const underflowed = terms.some(
    (term, k) => k !== constant && own[k] !== 0 && Math.abs(term) < 1e-300,
  );
  return underflowed ? null : terms;
}

/** New rows of x, with the columns that a model reads. */
export function readNewRows(model: Model, x: unknown): Batch {
  const batch = makeBatch(readRowOrTable("x", x, model.predictors), null);
  return batch.x.rows > 0 ? model.select(batch) : batch;
}

/** The model's values at x, n×q. */
export function predict(solution: Solution, x: unknown): Float64Array {
  const { model } = solution.frame;
  const batch = readNewRows(model, x);
  const result = new Float64Array(batch.x.rows * model.outputs);
  if (result.length === 0) return result;
  if (model.specification.missing === "omit") result.fill(NaN);
  scoped(() => {
    const reader = new Reader(model, batch);
    const predictor = new Predictor(solution, reader);
    reader.each((rows) =>
      predictor.each(rows, (output, values) => {
        predictor.blank(values);
        reader.tile.deliver(values, result, output, model.outputs);
      }),
    );
  });
  return result;
}
