import { axpy, dot, householderUpdate, multiply, shift } from "../../core/blas.js";
import { tabulate } from "../../core/numbers.js";
import { Panel } from "../../core/panel.js";
import { rootWeights } from "../../core/tile-ops.js";
import { heap } from "../../core/workspace.js";
import type { Evaluator, Place } from "../../design/curves/curve.js";
import { whitenJacobian } from "../../design/curves/tangent.js";
import type { Reader } from "../../passes/tiles/reader.js";
import { type Point, pointOf } from "./point.js";
import { curveOf, type Rows } from "./rows.js";

/** Rows of one output that stay in a reader's tile, so that a point costs three calls of the kernels. */
export class Resident {
  /** [J r], and after them the curve's values, the root weights and the whitened y. */
  private readonly columns: Panel;
  private readonly values: number;
  private readonly roots: number;
  private readonly y: number;
  private readonly r: Panel;
  private readonly evaluate: Evaluator;
  private readonly jacobian: Panel;
  private yScale = 1;

  constructor(
    private readonly reader: Reader,
    fixed: readonly number[],
  ) {
    const { design, tile, inputs } = reader;
    const p = design.unknowns;
    const all = Panel.allocate(p + 4, tile.height);
    this.columns = all.slice(0, p + 1);
    this.jacobian = all.slice(0, p);
    [this.values, this.roots, this.y] = tabulate(3, (k) => all.address(p + 1 + k));
    this.r = Panel.allocate(p, p + 1);
    this.evaluate = curveOf(design).load(0, inputs[0], this.values, this.jacobian, fixed);
  }

  /** Takes in the rows that the tile now holds. */
  prepare({ yExponent, weightExponent }: Rows): void {
    const { tile, weighted } = this.reader;
    this.yScale = 2 ** -yExponent;
    shift(tile.rows, tile.y.at, this.yScale, 0, this.y);
    if (weighted) rootWeights(tile.rows, tile.weights.at, 2 ** -weightExponent, this.roots);
  }

  at(place: Place, exponents: readonly number[]): Point | null {
    const { columns, r, reader } = this;
    const [{ rows }, p] = [reader.tile, r.count];
    const residuals = columns.address(p);
    this.evaluate(rows, place);
    shift(rows, this.values, -this.yScale, 0, residuals);
    axpy(rows, 1, this.y, residuals);
    if (reader.weighted) multiply(rows, residuals, this.roots, residuals);
    whitenJacobian(rows, exponents, reader.weighted ? this.roots : null, this.jacobian);
    householderUpdate(rows, columns, r.fill(0));
    const rest = dot(rows, residuals, residuals);
    return pointOf(place.parameters, heap, r.at >>> 3, r.stride >>> 3, rest, exponents);
  }
}
