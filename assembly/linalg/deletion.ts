/**
 * Turns each observation's residuals r into those that it would have if it were left out of the
 * fit: (I − H)⁻¹r, where H is its q×q block of the hat matrix. They are NaN if a pivot of I − H is
 * at most `least`, since the other observations then do not determine them.
 *
 * Layout  hat: a panel with entry (a, b), a ≤ b, in column a·q + b. Destroyed.
 *         residuals: a panel of the same stride, with entry a of response k in column a·count + k.
 */
export function leaveOut(
  rows: usize,
  q: usize,
  count: usize,
  hat: usize,
  residuals: usize,
  stride: usize,
  least: f64,
): void {
  if (q == 1) {
    divideByRest(rows, count, hat, residuals, stride, least);
    return;
  }
  const across = q * stride;
  const down = count * stride;
  for (; rows > 0; rows--, hat += 8, residuals += 8) {
    // Gaussian elimination needs no pivoting here, as I − H is positive semidefinite.
    for (let a: usize = 0; a < q; a++) {
      const row = hat + a * across;
      const rest = 1 - load<f64>(row + a * stride);
      const pivot = rest > least ? rest : NaN;
      store<f64>(row + a * stride, pivot);
      for (let b = a + 1; b < q; b++) {
        const multiple = load<f64>(row + b * stride) / pivot;
        addAcross(q - b, multiple, row + b * stride, hat + b * (across + stride), stride);
        addAcross(count, multiple, residuals + a * down, residuals + b * down, stride);
      }
    }
    for (let a = q; a-- > 0;) {
      const row = hat + a * across;
      const own = residuals + a * down;
      for (let b = a + 1; b < q; b++) {
        addAcross(count, load<f64>(row + b * stride), residuals + b * down, own, stride);
      }
      for (let at = own; at < own + down; at += stride) {
        store<f64>(at, load<f64>(at) / load<f64>(row + a * stride));
      }
    }
  }
}

/** The usual case, in which H is a number. */
function divideByRest(
  rows: usize,
  count: usize,
  hat: usize,
  residuals: usize,
  stride: usize,
  least: f64,
): void {
  for (; count > 0; count--, residuals += stride) {
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const rest = f64x2.sub(f64x2.splat(1), v128.load(hat + at));
      // A mask of ones is a NaN.
      const pivot = v128.or(rest, f64x2.le(rest, f64x2.splat(least)));
      v128.store(residuals + at, f64x2.div(v128.load(residuals + at), pivot));
    }
  }
}

/** y += a·x along a row of a panel. */
function addAcross(n: usize, a: f64, x: usize, y: usize, stride: usize): void {
  for (; n > 0; n--, x += stride, y += stride) store<f64>(y, load<f64>(y) + a * load<f64>(x));
}
