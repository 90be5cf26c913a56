import { addFits } from "../fold/triangle.js";
import type { Model } from "../model/model.js";
import { Panel } from "../wasm/panel.js";
import { kernels, scoped } from "../wasm/workspace.js";
import type { Reduction } from "./reduction.js";

/** Sums over the whitened rows [F Y], by which a fit knows its data again in any order. */
export interface Moments {
  /** Of each column of F, and then of Y. */
  readonly squares: Float64Array;
  /** FᵀY, response after response. */
  readonly products: Float64Array;
}

export function zeroMoments({ unknowns, responses }: Model): Moments {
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
  const dot = (i: number, j: number): number =>
    kernels.dot(rows, panel.address(i), panel.address(j));
  for (let j = 0; j < squares.length; j++) squares[j] += dot(j, j);
  for (let at = 0; at < products.length; at++) products[at] += dot(at % m, m + Math.floor(at / m));
}

/** The moments of the rows behind a reduction, which are those of its triangle. */
export function momentsOf({ frame: { model }, triangle, origin }: Reduction): Moments {
  const { unknowns: m, responses } = model;
  const moments = zeroMoments(model);
  for (let v = 0; v < responses; v++) moments.squares[m + v] = triangle.corner(v, v);
  scoped(() => {
    const columns = triangle.columns();
    if (origin) addFits(m, columns, Panel.from(origin, responses, m), 1);
    addMoments(moments, m, columns, m);
  });
  return moments;
}
