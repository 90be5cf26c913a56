import { dot } from "../core/blas.js";
import type { Panel } from "../core/panel.js";
import type { Design } from "../design/design.js";
import type { SparseGram } from "../linalg/sparse/gram.js";

/** Sums over the whitened rows [F Y], by which a fit knows its data again in any order. */
export interface Moments {
  /** Of each column of F, and then of Y. */
  readonly squares: Float64Array;
  /** FᵀY, response after response. */
  readonly products: Float64Array;
}

export function zeroMoments({ unknowns, responses }: Design): Moments {
  return {
    squares: new Float64Array(unknowns + responses),
    products: new Float64Array(unknowns * responses),
  };
}

/** Adds the rows of a panel [F Y], in which F has m columns. */
export function addMoments(
  { squares, products }: Moments,
  rows: number,
  panel: Panel,
  m: number,
): void {
  const product = (i: number, j: number): number => dot(rows, panel.address(i), panel.address(j));
  for (let j = 0; j < squares.length; j++) squares[j] += product(j, j);
  for (let at = 0; at < products.length; at++)
    products[at] += product(at % m, m + Math.floor(at / m));
}

export function sparseMoments(gram: SparseGram): Moments {
  const { unknowns: m, responses } = gram.shape;
  return {
    squares: new Float64Array(m + responses).map((_, j) => gram.entry(j, j)),
    products: new Float64Array(m * responses).map((_, at) =>
      gram.entry(at % m, m + Math.floor(at / m)),
    ),
  };
}
