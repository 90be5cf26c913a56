import type { Band } from "../../core/band.js";
import { type BandFactor, factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import { OperationTable } from "../../core/operation-table.js";
import { Panel } from "../../core/panel.js";
import { type ColumnOperation, compensate, inverted } from "../column-operations.js";

/**
 * A square root of a sparse Gram matrix: R·T, where T is some operations on the coefficients and R is
 * the triangular factor for the coefficients that they give. Its methods change a single vector in place.
 * It lasts for one scope.
 */
export class SparseRoot {
  private readonly backward: OperationTable;
  private readonly backwardTransposed: OperationTable;

  constructor(
    readonly factor: BandFactor,
    readonly operations: readonly ColumnOperation[],
  ) {
    this.backward = new OperationTable(inverted(operations));
    this.backwardTransposed = new OperationTable(compensate(operations));
  }

  /** Overwrites a Gram matrix with its root on all but some of the coefficients that the operations give. */
  static of(
    gram: Band,
    omitted: readonly number[],
    operations: readonly ColumnOperation[],
  ): SparseRoot {
    const sizes = gram.transform(compensate(operations)).roots();
    return new SparseRoot(factorBand(gram, { omitted, sizes }), operations);
  }

  /** x ← (RT)⁻ᵀx */
  solveTransposed(x: DDPanel): void {
    this.backwardTransposed.applyToVector(x);
    this.factor.solveTransposed(x);
  }

  /** x ← (RT)⁻¹x */
  solve(x: DDPanel): void {
    this.factor.solve(x);
    this.backward.applyToVector(x);
  }

  /** x ← G⁻¹x */
  divide(x: DDPanel): void {
    this.solveTransposed(x);
    this.solve(x);
  }

  /** x ← T⁻¹x */
  fromOwn(x: DDPanel): void {
    this.backward.applyToVector(x);
  }

  /** The entries of G⁻¹ that its pattern has room for. It allocates. */
  selectedInverse(): Band {
    return this.factor.selectedInverse().transform(inverted(this.operations));
  }
}

/** √(xᵀGx) for a single vector. It allocates. */
export function lengthUnder(gram: Band, x: DDPanel): number {
  const [product, square] = [DDPanel.allocate(1, x.high.length), Panel.allocate(1, 2)];
  product.copy(0, x, 0);
  gram.multiply(product);
  product.addProductTo(x.high.length, 0, x, 0, square.at);
  return Math.sqrt(Math.max(square.get(0, 0), 0));
}
