import { axpy, rescale, rowProducts } from "../../core/blas.js";
import { DDPanel } from "../../core/dd-panel.js";
import { plus } from "../../core/double-double.js";
import { isSafeSquare, norm, tabulate } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { Panel } from "../../core/panel.js";
import { heap, scoped } from "../../core/workspace.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { CONVERSION } from "../../design/preconditioning/working-basis.js";
import {
  type ColumnOperation,
  compensate,
  propagateSizes,
  transposed,
} from "../../linalg/column-operations.js";
import type { Solvable } from "../../linalg/factor.js";

/** The covariance of the terms' coefficients for errors of variance 1, as D·(U Uᵀ)·D. */
export interface Dispersion {
  /** The diagonal of D: the unscaled standard errors. */
  readonly deviations: Float64Array;
  /** The rows of U, each of unit length or zero, and with the sign of the caller's own term. */
  readonly directions: Panel;
}

/**
 * Takes working coefficients to those of the terms, still scaled by powers of two. An intercept or
 * a low power is what remains of much larger numbers, so this runs in double-double.
 */
export class Conversion {
  readonly operations: readonly ColumnOperation[];
  private readonly table: OperationTable;
  private readonly result: DDPanel;

  constructor(private readonly preconditioner: Preconditioner) {
    this.operations = preconditioner.operations(...CONVERSION);
    this.table = new OperationTable(this.operations);
    this.result = DDPanel.allocate(1, preconditioner.design.unknowns);
  }

  /**
   * Converts vector k into a single vector that the next call overwrites. A solution, as opposed to
   * a direction, is given with its response, whose centre goes back into the constant.
   */
  convert(x: DDPanel, k: number, response?: number): DDPanel {
    const { result } = this;
    result.copy(0, x, k);
    if (response !== undefined) {
      for (const { constant, offset } of this.preconditioner.offsetsOf(response))
        result.set(0, constant, plus(result.get(0, constant), [offset, 0]));
    }
    this.table.applyToVector(result);
    return result;
  }

  /** For each term, the size of what cancels when vector k is converted. */
  magnitudes(x: DDPanel, k: number, response?: number): Float64Array {
    const sizes = x.high.view(k).map(Math.abs);
    const offsets = response === undefined ? [] : this.preconditioner.offsetsOf(response);
    for (const { constant, offset } of offsets) sizes[constant] += Math.abs(offset);
    propagateSizes(this.operations, sizes);
    return sizes;
  }

  /** Applies the transpose to a single vector in place, as takes a gradient back to the working basis. */
  pullBack(gradient: DDPanel): void {
    new OperationTable(transposed(this.operations)).applyToVector(gradient);
  }

  /** The coefficients of the terms for working column k alone. They last until the next conversion. */
  column(k: number): DDPanel {
    this.result.fill(0, 0);
    this.result.high.set(0, k, 1);
    return this.convert(this.result, 0);
  }

  /** For each output that has a constant, the terms that make it up: the intercept, or all the splines. */
  constants(): number[][] {
    return this.preconditioner.constants.map((constant) => {
      const coefficients = this.column(constant).high.view(0);
      return tabulate(coefficients.length, (k) => k).filter((k) => coefficients[k] !== 0);
    });
  }

  /** Turns working columns into those of the terms, in place and in doubles. */
  toTerms(columns: Panel): Panel {
    const n = columns.length;
    for (const { target, source, factor } of compensate(this.operations)) {
      if (target === source) rescale(n, factor, columns.address(target));
      else axpy(n, factor, columns.address(source), columns.address(target));
    }
    return columns;
  }

  /** The norms of the terms' columns, given the factor of the working ones. */
  norms(factor: Solvable): Float64Array {
    if (this.operations.length === 0) return factor.columnNorms();
    return factor.transform(compensate(this.operations)).columnNorms();
  }

  /** Converts the columns of a working covariance factor. It may allocate. */
  private convertEach(columns: Panel): Panel {
    if (this.operations.length === 0) return columns;
    const converted = Panel.reserve(columns.count, columns.length);
    for (let k = 0; k < columns.count; k++) {
      this.result.assign(0, columns.view(k));
      converted.copy(k, this.convert(this.result, 0).high, 0);
    }
    return converted;
  }

  /** The terms' unscaled standard errors, given the columns of such a factor. */
  deviations(columns: Panel): Float64Array {
    return scoped(() => rowNorms(this.convertEach(columns)));
  }

  /** It allocates. `terms` is the same factor already converted, if the solution has one. */
  dispersion(columns: Float64Array, terms?: Float64Array): Dispersion {
    const m = this.result.high.length;
    const given = Panel.from(terms ?? columns, columns.length / m, m);
    const converted = terms ? given : this.convertEach(given);
    const units = this.preconditioner.units();
    const deviations = rowNorms(converted);
    const directions = converted.transposed();
    deviations.forEach((deviation, i) => {
      const row = directions.view(i);
      const length = deviation * Math.sign(units[i].divisor);
      if (deviation > 0) for (let k = 0; k < row.length; k++) row[k] /= length;
    });
    return { deviations, directions };
  }

  /** Whether any of these terms gets a coefficient although its working column has none. */
  reaches(terms: readonly number[]): boolean {
    if (terms.length === 0) return false;
    const { design } = this.preconditioner;
    const live = new Uint8Array(design.unknowns).fill(1);
    for (const k of terms) live[k] = 0;
    for (let r = 0; r < design.responses; r++) {
      for (const { constant, offset } of this.preconditioner.offsetsOf(r))
        if (offset !== 0) live[constant] = 1;
    }
    for (const { target, source } of this.operations) live[target] |= live[source];
    return terms.some((k) => live[k]);
  }
}

/** It allocates. */
export function rowNorms(columns: Panel): Float64Array {
  const squares = Panel.allocate(1, columns.length);
  rowProducts(columns.length, columns, columns, squares.at);
  return squares.save().map((sum, i) =>
    // A sum of squares near overflow or underflow is taken again, with scaling.
    isSafeSquare(sum)
      ? Math.sqrt(sum)
      : norm(heap, columns.count, columns.address(0, i) / 8, columns.stride / 8),
  );
}
