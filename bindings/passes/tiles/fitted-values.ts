import { Band, type BandShape } from "../../core/band.js";
import { addProduct, axpy, rowProducts, shift, type Vector } from "../../core/blas.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import type { QuadraticForm } from "../../core/sparse-ops.js";
import { writeStencils } from "../../design/preconditioning/derivative.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { SparseRows } from "../../linalg/sparse/rows.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import type { Reader } from "./reader.js";
import { RowSpace, SparseRowSpace } from "./row-space.js";

/** What a pass needs to know of a solution. Matrices lie column after column. */
export interface Estimate {
  readonly preconditioner: Preconditioner;
  /** The working coefficients, response after response. */
  readonly working: Float64Array;
  /** Those of the terms, m×q, if they are known. */
  readonly coefficients: Float64Array;
  /** The K for which ‖Kᵀa‖² is the unscaled variance of the fitted value at a working row a. */
  readonly varianceFactor: Float64Array;
  /** For a sparse solution, in place of that: the entries of K Kᵀ that the design's pattern has room for. */
  readonly selectedInverse: Float64Array | null;
  /** See `RowSpace`. Empty if every row gets a value. */
  readonly nullVectors: Float64Array;
  /** For a derivative in place of the values: the design's sources to take it by, each as many times as its order. */
  readonly derivative?: readonly number[];
}

/** The working columns of an equation, or the derivative of them that the estimate asks for. */
function stencilsOf({ inputs, tile }: Reader, estimate: Estimate, e: number): Stencil[] {
  const by = estimate.derivative?.map((k) => tile.x.address(k)) ?? [];
  return estimate.preconditioner.equations[e].derivative(inputs[e], tile.height, by);
}

/**
 * An estimate's values on the rows of a reader's tile, which it leaves as they are. They come from the
 * working coefficients, which unlike those of raw powers or of uncentred columns do not cancel.
 */
export abstract class FittedValues {
  /** A column for each output. It is NaN where a row cannot be estimated. */
  readonly values: Panel;
  /** If they were asked for, ‖Kᵀa‖² for the rows that were last computed, in a column for each equation. */
  readonly variances: Panel;

  protected constructor(
    protected readonly reader: Reader,
    withVariances: boolean,
  ) {
    const { design, tile } = reader;
    this.values = Panel.allocate(design.outputs, tile.height);
    this.variances = Panel.allocate(withVariances ? design.equations.length : 0, tile.height);
  }

  static of(reader: Reader, estimate: Estimate, withVariances = false): FittedValues {
    const Kind = estimate.selectedInverse ? SparseValues : DenseValues;
    return new Kind(reader, estimate, withVariances);
  }

  abstract compute(rows: number): Panel;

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

class SparseValues extends FittedValues {
  private readonly rows: SparseRows;
  private readonly products: ((rows: number, y: Vector) => void)[];
  private readonly quadraticForm: QuadraticForm | null = null;
  private readonly space: SparseRowSpace | null = null;

  constructor(
    reader: Reader,
    private readonly estimate: Estimate,
    withVariances: boolean,
  ) {
    super(reader, withVariances);
    const { preconditioner, working, nullVectors } = estimate;
    const { height } = reader.tile;
    const { unknowns: m, shape } = reader.design;
    const [basis] = preconditioner.equations;
    // In the local form, the constant would vanish from a derivative only by cancelling.
    const [stencils, differencing] = estimate.derivative
      ? [stencilsOf(reader, estimate, 0), []]
      : [
          basis.stencils(reader.inputs[0], height, "local"),
          preconditioner.operations("differencing"),
        ];
    const rows = (this.rows = new SparseRows(stencils, differencing, 0, height));
    this.products = preconditioner.outputs.map(({ offset }, v) => {
      const x = working.slice(v * m, (v + 1) * m);
      if (basis.constant >= 0) x[basis.constant] += offset;
      return rows.product(x);
    });
    if (!withVariances && nullVectors.length === 0) return;
    this.quadraticForm = rows.quadraticForm(
      Band.from(shape as BandShape, estimate.selectedInverse as Float64Array),
    );
    if (nullVectors.length > 0)
      this.space = new SparseRowSpace(rows, nullVectors, this.quadraticForm);
  }

  compute(rows: number): Panel {
    const { values, variances } = this;
    this.rows.evaluate(rows, null);
    values.fill(0);
    const inestimable = this.space?.outside(rows) ?? [];
    this.estimate.preconditioner.outputs.forEach(({ scale }, v) => {
      this.products[v](rows, values.address(v));
      if (scale !== 1) shift(rows, values.address(v), 1 / scale, 0, values.address(v));
      for (const i of inestimable) values.set(v, i, NaN);
    });
    if (this.quadraticForm && variances.count > 0) variances.copy(0, this.quadraticForm(rows), 0);
    return values;
  }
}

class DenseValues extends FittedValues {
  private readonly columns: Panel;
  private readonly coefficients: Panel[];
  private readonly uncentred: (number[] | null)[];
  private readonly spaces: RowSpace[];
  /** Of each equation, if one is wanted. */
  private readonly derivatives: Stencil[][] | undefined;
  /** Each equation's rows of K if variances are wanted, and room for their products with its columns. */
  private readonly factors: Panel[];
  private readonly products: Panel;

  constructor(
    reader: Reader,
    private readonly estimate: Estimate,
    withVariances: boolean,
  ) {
    super(reader, withVariances);
    const { design, tile } = reader;
    const { working, nullVectors, varianceFactor } = estimate;
    const { outputs, equations, coupling } = design;
    this.factors = tabulate(this.variances.count, (e) => design.ownOfEach(e, varianceFactor));
    this.products = Panel.allocate(this.factors[0]?.count ?? 0, tile.height);
    this.columns = Panel.allocate(
      equations.reduce((most, { size }) => Math.max(most, size), 0),
      tile.height,
    );
    const own = equations.map((_, e) => design.ownOfEach(e, working));
    this.coefficients = tabulate(outputs, (output) =>
      own[coupling.equationOf(output)].slice(coupling.responseOf(output), 1),
    );
    this.uncentred = tabulate(outputs, (output) => uncentredTerms(estimate, output));
    this.derivatives =
      estimate.derivative && equations.map((_, e) => stencilsOf(reader, estimate, e));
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

  compute(rows: number): Panel {
    const { columns, reader, values, factors, products } = this;
    const { design, equations, outputs } = this.estimate.preconditioner;
    let inestimable: number[] = [];
    outputs.forEach(({ scale, offset }, output) => {
      const e = design.coupling.equationOf(output);
      const [basis, inputs, out] = [equations[e], reader.inputs[e], values.slice(output, 1)];
      if (e === output && (!basis.writeValues || factors.length > 0)) {
        if (this.derivatives) writeStencils(rows, this.derivatives[e], columns);
        else {
          basis.evaluate(rows, inputs, null, columns);
          basis.correctConstant(rows, inputs, columns);
        }
        inestimable = this.spaces[e]?.outside(rows, columns) ?? [];
        if (factors.length > 0) {
          addProduct(rows, columns, factors[e], products.fill(0));
          rowProducts(rows, products, products, this.variances.address(e));
        }
      }
      const terms = this.uncentred[output];
      if (basis.writeValues)
        basis.writeValues(rows, inputs, this.estimate.derivative ?? [], out.at);
      else if (terms) combineInputs(rows, terms, inputs, out);
      else {
        // The output's centre rides on the column of ones. Taking off −0 keeps a zero derivative from being −0.
        if (basis.constant < 0) out.fill(0);
        else shift(rows, columns.address(basis.constant), offset, -0, out.at);
        addProduct(rows, columns, this.coefficients[output], out);
        if (scale !== 1) shift(rows, out.at, 1 / scale, 0, out.at);
      }
      for (const i of inestimable) out.set(0, i, NaN);
    });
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
  { preconditioner, coefficients, working, derivative }: Estimate,
  output: number,
): number[] | null {
  const { design } = preconditioner;
  const [{ constant }] = preconditioner.equations;
  if (design.coupling.kind === "stacked" || !design.equations[0].identity || constant < 0)
    return null;
  if (derivative || coefficients.length === 0) return null;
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
