import { axpy, shift } from "../core/blas.js";
import { tabulate } from "../core/numbers.js";
import { Panel } from "../core/panel.js";
import { heap, kernels, scoped } from "../core/workspace.js";
import { type Batch, makeBatch } from "../data/batch.js";
import { readRowOrTable } from "../data/forms.js";
import type { Design } from "../design/design.js";
import { RowSpace } from "../passes/row-space.js";
import { Reader } from "../passes/tiles/reader.js";
import { type Solution, varianceFactor } from "../solvers/linear/report.js";

/**
 * A model's values on the rows of a reader's tile. They come from the working coefficients, which
 * unlike those of raw powers or of uncentred columns do not cancel. It lasts for one scope.
 */
export class FittedValues {
  /** The working columns of the latest output's equation. */
  readonly panel: Panel;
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
    const { design, tile } = reader;
    const size = design.equations.reduce((most, equation) => Math.max(most, equation.size), 0);
    this.panel = Panel.allocate(size, tile.height);
    this.values = Panel.allocate(1, tile.height).at;
    this.coefficients = Panel.allocate(design.outputs, size);
    for (let output = 0; output < design.outputs; output++) {
      const working = solution.working.subarray(
        design.coupling.responseOf(output) * design.unknowns,
      );
      this.coefficients.view(output).set(design.ownOf(output, working));
    }
    this.uncentred = tabulate(design.outputs, (output) => uncentredTerms(solution, output));
    const { nullVectors } = solution;
    this.spaces = tabulate(
      nullVectors.length > 0 ? design.equations.length : 0,
      (e) =>
        new RowSpace(
          design.ownOfEach(e, nullVectors),
          design.ownOfEach(e, varianceFactor(solution)),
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
    const { panel, reader, values } = this;
    const { design, equations, outputs } = this.solution.preconditioner;
    outputs.forEach(({ scale, offset }, output) => {
      const e = design.coupling.equationOf(output);
      const workingBasis = equations[e];
      if (e === output) {
        workingBasis.evaluate(rows, reader.inputs[e], null, panel);
        workingBasis.depart?.(rows, reader.inputs[e], panel);
        this.inestimable = this.spaces[e]?.outside(rows, panel) ?? [];
      }
      const terms = this.uncentred[output];
      if (terms) {
        const lead = terms.length - reader.inputs[e].length;
        reader.tile.fill(values, lead > 0 ? terms[0] : 0);
        reader.inputs[e].forEach((x, k) => axpy(rows, terms[lead + k], x, values));
        return visit(output, values);
      }
      // The output's centre rides on the column of ones.
      if (workingBasis.constant < 0) reader.tile.fill(values, 0);
      else shift(rows, panel.address(workingBasis.constant), offset, 0, values);
      kernels.combine(
        rows,
        workingBasis.size,
        panel.at,
        panel.stride,
        this.coefficients.address(output),
        1,
        values,
      );
      if (scale !== 1) shift(rows, values, 1 / scale, 0, values);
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
  { preconditioner, coefficients, working }: Solution,
  output: number,
): number[] | null {
  const { design } = preconditioner;
  const [{ constant }] = preconditioner.equations;
  if (design.coupling.kind === "stacked" || !design.equations[0].plain || constant < 0) return null;
  const m = design.unknowns;
  const own = working.subarray(output * m, (output + 1) * m);
  const shares = preconditioner
    .operations("uncentring")
    .map(({ source, factor }) => factor * own[source]);
  const centre = preconditioner.outputs[output].offset + own[constant];
  const intercept = shares.reduce((sum, share) => sum + share, centre);
  const size = shares.reduce((sum, share) => sum + Math.abs(share), 0);
  if (!(Math.abs(intercept) < SWAMPED * Math.abs(centre) && size <= 4 * Math.abs(centre)))
    return null;
  const terms = tabulate(m, (k) => coefficients[k * design.outputs + output]);
  const underflowed = terms.some(
    (term, k) => k !== constant && own[k] !== 0 && Math.abs(term) < 1e-300,
  );
  return underflowed ? null : terms;
}

/** New rows of x, with the columns that a model reads. */
export function readNewRows(design: Design, x: unknown): Batch {
  const batch = makeBatch(readRowOrTable("x", x, design.predictors), null);
  return batch.x.rows > 0 ? design.select(batch) : batch;
}

/** The model's values at x, n×q. */
export function predict(solution: Solution, x: unknown): Float64Array {
  const { design } = solution.preconditioner;
  const batch = readNewRows(design, x);
  const result = new Float64Array(batch.x.rows * design.outputs);
  if (result.length === 0) return result;
  if (design.specification.missing === "omit") result.fill(NaN);
  scoped(() => {
    const reader = new Reader(design, batch);
    const fittedValues = new FittedValues(solution, reader);
    reader.each((rows) =>
      fittedValues.each(rows, (output, values) => {
        fittedValues.blank(values);
        reader.tile.deliver(values, result, output, design.outputs);
      }),
    );
  });
  return result;
}
