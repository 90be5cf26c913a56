import { addProduct, dot } from "../../core/blas.js";
import { Panel } from "../../core/panel.js";
import { scoped } from "../../core/workspace.js";
import type { Design } from "../../design/design.js";
import type { Reduction } from "./reduction.js";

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

/** Adds the rows of a panel [F Y]. */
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

/** The moments of the rows behind a reduction, which are those of its triangle. */
export function momentsOf({ preconditioner: { design }, factor, guess }: Reduction): Moments {
  const { unknowns: m, responses } = design;
  const moments = zeroMoments(design);
  for (let v = 0; v < responses; v++) moments.squares[m + v] = factor.residualGram(v, v);
  scoped(() => {
    const columns = factor.columns();
    if (guess) addProduct(m, columns, Panel.from(guess, responses, m), columns.slice(m));
    addMoments(moments, m, columns, m);
  });
  return moments;
}
