import { addProduct, axpy, shift, type Vector } from "../../core/blas.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import type { Reader } from "./reader.js";
import { RowSpace } from "./row-space.js";

/** What a pass needs to know of a solution. Matrices lie column after column. */
export interface Estimate {
  readonly preconditioner: Preconditioner;
  /** The working coefficients, response after response. */
  readonly working: Float64Array;
  /** Those of the terms, m×q. */
  readonly coefficients: Float64Array;
  /** The K for which ‖Kᵀa‖² is the unscaled variance of the fitted value at a working row a. */
  readonly varianceFactor: Float64Array;
  /** See `RowSpace`. Empty if every row gets a value. */
  readonly nullVectors: Float64Array;
}

/**
 * An estimate's values on the rows of a reader's tile, which it leaves as they are. They come from the
 * working coefficients, which unlike those of raw powers or of uncentred columns do not cancel.
 */
export class FittedValues {
  /** A column for each output. It is NaN where a row cannot be estimated. */
  private readonly values: Panel;
  private readonly columns: Panel;
  private readonly coefficients: Panel[];
  private readonly uncentred: (number[] | null)[];
  private readonly spaces: RowSpace[];

  constructor(
    private readonly reader: Reader,
    private readonly estimate: Estimate,
  ) {
    const { design, tile } = reader;
    const { working, nullVectors, varianceFactor } = estimate;
    const { outputs, equations, coupling } = design;
    this.values = Panel.allocate(outputs, tile.height);
    this.columns = Panel.allocate(
      equations.reduce((most, { size }) => Math.max(most, size), 0),
      tile.height,
    );
    const own = equations.map((_, e) => design.ownOfEach(e, working));
    this.coefficients = tabulate(outputs, (output) =>
      own[coupling.equationOf(output)].slice(coupling.responseOf(output), 1),
    );
    this.uncentred = tabulate(outputs, (output) => uncentredTerms(estimate, output));
    this.spaces = tabulate(
      nullVectors.length > 0 ? equations.length : 0,
      (e) =>
        new RowSpace(
          design.ownOfEach(e, nullVectors),
          design.ownOfEach(e, varianceFactor),
          tile.height,
        ),
    );
  }

  /** @param visit It is shown each equation's working columns on the way. */
  compute(rows: number, visit?: (equation: number, columns: Panel) => void): Panel {
    const { columns, reader, values } = this;
    const { design, equations, outputs } = this.estimate.preconditioner;
    let inestimable: number[] = [];
    outputs.forEach(({ scale, offset }, output) => {
      const e = design.coupling.equationOf(output);
      const [basis, inputs, out] = [equations[e], reader.inputs[e], values.slice(output, 1)];
      if (e === output) {
        basis.evaluate(rows, inputs, null, columns);
        basis.correctConstant(rows, inputs, columns);
        inestimable = this.spaces[e]?.outside(rows, columns) ?? [];
        visit?.(e, columns);
      }
      const terms = this.uncentred[output];
      if (terms) combineInputs(rows, terms, inputs, out);
      else {
        // The output's centre rides on the column of ones.
        if (basis.constant < 0) out.fill(0);
        else shift(rows, columns.address(basis.constant), offset, 0, out.at);
        addProduct(rows, columns, this.coefficients[output], out);
        if (scale !== 1) shift(rows, out.at, 1 / scale, 0, out.at);
      }
      for (const i of inestimable) out.set(0, i, NaN);
    });
    return values;
  }

  /** Turns the values that were just computed into y less them. */
  residuals(rows: number): Panel {
    const { values, reader } = this;
    for (let k = 0; k < values.count; k++) {
      shift(rows, values.address(k), -1, 0, values.address(k));
      axpy(rows, 1, reader.tile.y.address(k), values.address(k));
    }
    return values;
  }
}

/** @param terms A coefficient for each input, after any intercept. */
function combineInputs(
  rows: number,
  terms: readonly number[],
  inputs: readonly Vector[],
  out: Panel,
): void {
  const lead = terms.length - inputs.length;
  out.fill(lead > 0 ? terms[0] : 0);
  inputs.forEach((x, k) => axpy(rows, terms[lead + k], x, out.at));
}

/** An intercept below this share of the centre of y would lose half its digits to it. */
const SWAMPED = 1e-8;

/**
 * An output's reported coefficients, if they predict better than the working ones. That is so for plain
 * columns whose centre a few huge rows have pulled far from the rest, and whose terms do not cancel there.
 */
function uncentredTerms(
  { preconditioner, coefficients, working }: Estimate,
  output: number,
): number[] | null {
  const { design } = preconditioner;
  const [{ constant }] = preconditioner.equations;
  if (design.coupling.kind === "stacked" || !design.equations[0].identity || constant < 0)
    return null;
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
