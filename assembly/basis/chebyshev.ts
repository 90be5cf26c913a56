// Chebyshev polynomials of t = gain·u, by the recurrence T₀ = 1, T₁ = t, Tₖ = 2t·Tₖ₋₁ − Tₖ₋₂.

import { Exact } from "../double-double/exact";
import { Lanes } from "../lanes";

/**
 * Fills columns 1 … degree of a panel with Tₖ(gain·u) times column 0. The recurrence is linear, so
 * root weights in column 0 reach every other column at no cost.
 */
export function chebyshev(
  rows: usize,
  u: usize,
  gain: f64,
  degree: usize,
  panel: usize,
  stride: usize,
): void {
  for (let k: usize = 1; k <= degree; k++) {
    const out = panel + k * stride;
    const gains = f64x2.splat(k == 1 ? gain : 2 * gain);
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const t = f64x2.mul(gains, v128.load(u + at));
      const older = k == 1 ? f64x2.splat(0) : f64x2.neg(v128.load(out - 2 * stride + at));
      v128.store(out + at, Lanes.madd(t, v128.load(out - stride + at), older));
    }
  }
}

/**
 * The same in double-double and without weights, for degree ≥ 1.
 *
 * Layout  Column k has its high parts at panel + 2k·gap and its low parts `gap` further.
 *         On entry column 0 holds ones and column 1 holds u.
 */
export function chebyshevDD(rows: usize, gain: f64, degree: usize, panel: usize, gap: usize): void {
  const stride = gap * 2;
  const zero = f64x2.splat(0);
  const first = panel + stride;
  for (let t = first; t < first + rows * 8; t += 16) {
    Exact.storeMadd(f64x2.splat(gain), zero, v128.load(t), v128.load(t + gap), zero, zero, t, gap);
  }
  for (let k: usize = 2; k <= degree; k++) {
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const t = v128.load(first + at);
      const tLow = v128.load(first + gap + at);
      const out = panel + k * stride + at;
      Exact.storeMadd(
        f64x2.add(t, t),
        f64x2.add(tLow, tLow),
        v128.load(out - stride),
        v128.load(out - stride + gap),
        f64x2.neg(v128.load(out - 2 * stride)),
        f64x2.neg(v128.load(out - 2 * stride + gap)),
        out,
        gap,
      );
    }
  }
}
