import { bidiagonalise } from "../core/blas.js";
import { ROUNDOFF } from "../core/error-model.js";
import { tabulate } from "../core/numbers.js";
import type { Panel } from "../core/panel.js";

/** A singular direction of a matrix: σ², and the component along it of each right-hand side. */
export interface Mode {
  readonly square: number;
  readonly components: Float64Array;
}

/** A singular value takes about two sweeps. Only a singular matrix takes this many. */
const MAX_SWEEPS = 30;

/**
 * The modes of the rows [A B], in no order, by Golub and Kahan's method. Each σ errs by a few roundoffs
 * of the largest. It destroys the rows, and returns null if it does not converge.
 *
 * @param leading The columns of A, which are at least as many as its rows.
 */
export function singularModes(rows: Panel, leading: number): Mode[] | null {
  bidiagonalise(rows, leading);
  const n = rows.count;
  const d = new Float64Array(n).map((_, k) => rows.get(k, k));
  const e = d.map((_, k) => (k + 1 < n ? rows.get(k + 1, k) : 0));
  const sides = tabulate(rows.length - leading, (v) => d.map((_, k) => rows.get(k, leading + v)));
  const splits = (k: number): boolean =>
    Math.abs(e[k]) <= ROUNDOFF * (Math.abs(d[k]) + Math.abs(d[k + 1]));

  for (let last = n - 1, sweeps = 0; last > 0;) {
    let first = last;
    while (first > 0 && !splits(first - 1)) first--;
    if (first === last) [last, sweeps] = [last - 1, 0];
    else if (sweeps++ < MAX_SWEEPS) sweep(d, e, sides, first, last);
    else return null;
  }
  return tabulate(n, (k) => ({
    square: d[k] * d[k],
    components: Float64Array.from(sides, (side) => side[k]),
  }));
}

/** One implicit QR step with Wilkinson's shift, on a block of the diagonal d and the subdiagonal e. */
function sweep(
  d: Float64Array,
  e: Float64Array,
  sides: readonly Float64Array[],
  first: number,
  last: number,
): void {
  const corner = d[last] ** 2 + e[last - 1] ** 2;
  const cross = d[last - 1] * e[last - 1];
  const half = (d[last - 1] ** 2 + (last - 1 > first ? e[last - 2] ** 2 : 0) - corner) / 2;
  const shift = corner - cross ** 2 / (half + (half < 0 ? -1 : 1) * Math.hypot(half, cross));
  let kept = d[first] ** 2 - shift;
  let bulge = d[first] * e[first];
  for (let k = first; k < last; k++) {
    // Rows k and k + 1.
    let length = Math.sqrt(kept * kept + bulge * bulge);
    let cosine = kept / length;
    let sine = bulge / length;
    if (k > first) e[k - 1] = length;
    kept = cosine * d[k] + sine * e[k];
    bulge = sine * d[k + 1];
    const below = cosine * e[k] - sine * d[k];
    const next = cosine * d[k + 1];
    for (const side of sides) {
      const own = side[k];
      side[k] = cosine * own + sine * side[k + 1];
      side[k + 1] = cosine * side[k + 1] - sine * own;
    }

    // Columns k and k + 1.
    d[k] = length = Math.sqrt(kept * kept + bulge * bulge);
    cosine = kept / length;
    sine = bulge / length;
    e[k] = kept = cosine * below + sine * next;
    d[k + 1] = cosine * next - sine * below;
    bulge = sine * e[k + 1];
    e[k + 1] *= cosine;
  }
}
