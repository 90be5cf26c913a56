import type { DDPanel } from "./dd-panel.js";
import type { Panel } from "./panel.js";
import { heap, integers, kernels, reserve } from "./workspace.js";

/**
 * An elementary operation on coefficients or on columns: target += factor·source, or
 * target *= factor if the two are the same.
 */
export interface ColumnOperation {
  readonly target: number;
  readonly source: number;
  readonly factor: number;
  /** The factor's low part, if it is a double-double. */
  readonly low?: number;
}

/** A sequence of operations in the workspace. It lasts for one scope. */
export class OperationTable {
  private readonly count: number;
  readonly at: number;

  constructor(operations: readonly ColumnOperation[]) {
    this.count = operations.length;
    this.at = reserve(3 * this.count);
    const words = integers;
    const doubles = heap;
    for (let k = 0, next = this.at >>> 3; k < operations.length; k++, next += 3) {
      const { target, source, factor, low = 0 } = operations[k];
      words[2 * next] = target;
      words[2 * next + 1] = source;
      doubles[next + 1] = factor;
      doubles[next + 2] = low;
    }
  }

  /** Applies them to the entries of a single vector. */
  applyToVector(x: DDPanel): void {
    kernels.transformDD(this.count, this.at, x.address(0), x.gap);
  }

  /** The same for each vector of a panel. */
  applyToEach(vectors: DDPanel): void {
    for (let k = 0; k < vectors.high.count; k++) this.applyToVector(vectors.slice(k, 1));
  }

  /** Applies them to the columns of an upper trapezoid, and makes it one again by rotating its rows. */
  applyToUpper(r: Panel): void {
    kernels.transformUpper(this.count, this.at, r.count, r.length, r.at, r.stride);
  }

  /**
   * Applies them to both sides of the symmetric matrix that starts at row and column `first`. If the
   * panel is not square, its last row holds the rest of the diagonal.
   */
  applyToSymmetric(g: Panel, first: number): void {
    const full = g.count < g.length ? g.count - 1 : g.count;
    kernels.transformSymmetric(this.count, this.at, first, full, g.length, g.at, g.stride);
  }
}
