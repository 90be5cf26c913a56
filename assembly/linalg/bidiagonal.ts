import { axpy, dot } from "../vector";

/**
 * Reflects [A B] from both sides into [L UᵀB], where A = U L Vᵀ and L is lower bidiagonal (Golub and Kahan).
 *
 * Layout    a: rows × columns, row-major. A is the first `leading` columns, at least as many as rows.
 *           Beside its two diagonals, A is left as garbage.
 * Scratch   `columns` doubles at work.
 * Cost      About 4·rows²·(leading − rows/3) flops.
 * Accuracy  Backward stable only in norm, so a column far smaller than the others loses digits.
 */
export function bidiagonalise(
  rows: usize,
  leading: usize,
  columns: usize,
  a: usize,
  stride: usize,
  work: usize,
): void {
  const end = a + rows * stride;
  for (let k: usize = 0; k < rows; k++, a += stride + 8) {
    const n = leading - k;
    const rest = columns - k - 1;
    const next = a + stride;
    const diagonal = makeReflector(a, dot(n, a, a));
    const right = inverseProduct(diagonal, load<f64>(a));
    // While each row is at hand, it joins the product with the reflector of the column.
    let square: f64 = 0;
    memory.fill(work, 0, rest * 8);
    for (let row = next; row < end; row += stride) {
      axpy(n, right * dot(n, a, row), a, row);
      square += load<f64>(row) * load<f64>(row);
      axpy(rest, load<f64>(row), row + 8, work);
    }
    store<f64>(a, diagonal);
    if (next >= end) break;

    const below = makeReflector(next, square);
    const left = inverseProduct(below, load<f64>(next));
    axpy(rest, -below, next + 8, work);
    for (let row = next; row < end; row += stride) axpy(rest, left * load<f64>(row), work, row + 8);
    store<f64>(next, below);
  }
}

/** Turns a vector with this sum of squares into the u that reflects it onto its first entry β. Returns β. */
function makeReflector(first: usize, square: f64): f64 {
  // Opposite in sign to that entry, so that the difference cannot cancel.
  const beta = -copysign(sqrt(square), load<f64>(first));
  store<f64>(first, load<f64>(first) - beta);
  return beta;
}

/** −2/uᵀu, given β and the first entry of u. */
function inverseProduct(beta: f64, head: f64): f64 {
  return beta == 0 ? 0 : 1 / (beta * head);
}
