// Clamped B-splines by the recurrence of Cox and de Boor. It starts from the indicators of the spans,
// and each degree shares every function between itself and its right-hand neighbour, in proportion
// to where x lies in its support. Taking whole columns needs no search and no branch.
//
// `breaks` holds spans + 1 ascending doubles of order one: the knots, between the domain's ends.

import { Exact } from "../double-double/exact";
import { Register, ZERO } from "../double-double/register";
import { Lanes } from "../lanes";

function breakAt(breaks: usize, spans: usize, position: isize): f64 {
  return load<f64>(breaks + max<isize>(0, min<isize>(spans, position)) * 8);
}

/** The outermost spans reach to infinity, so that beyond the domain their polynomials continue. */
function markSpans(
  rows: usize,
  x: usize,
  spans: usize,
  breaks: usize,
  panel: usize,
  stride: usize,
): void {
  for (let j: usize = 0; j < spans; j++, panel += stride) {
    const low = load<f64>(breaks + j * 8);
    const high = load<f64>(breaks + j * 8, 8);
    const from = f64x2.splat(low < high && low == load<f64>(breaks) ? -Infinity : low);
    const to = f64x2.splat(low < high && high == load<f64>(breaks + spans * 8) ? Infinity : high);
    for (let at: usize = 0; at < rows * 8; at += 16) {
      const inside = v128.and(f64x2.ge(v128.load(x + at), from), f64x2.lt(v128.load(x + at), to));
      v128.store(panel + at, v128.and(inside, f64x2.splat(1)));
    }
  }
}

/**
 * Fills spans + degree columns of a panel.
 *
 * Cost  About 6·degree·spans flops a row.
 */
export function bspline(
  rows: usize,
  x: usize,
  degree: usize,
  spans: usize,
  breaks: usize,
  panel: usize,
  stride: usize,
): void {
  markSpans(rows, x, spans, breaks, panel, stride);
  memory.fill(panel + spans * stride, 0, degree * stride);
  for (let k: isize = 0; k < <isize>degree; k++) {
    for (let j = <isize>spans + k - 1; j >= 0; j--) {
      const low = breakAt(breaks, spans, j - k);
      const high = breakAt(breaks, spans, j + 1);
      if (low == high) continue;
      const reciprocal = f64x2.splat(1 / (high - low));
      for (let at: usize = 0, own = panel + j * stride; at < rows * 8; at += 16, own += 16) {
        const value = v128.load(x + at);
        const share = f64x2.mul(v128.load(own), reciprocal);
        const rising = f64x2.sub(value, f64x2.splat(low));
        v128.store(own + stride, Lanes.madd(rising, share, v128.load(own + stride)));
        v128.store(own, f64x2.mul(f64x2.sub(f64x2.splat(high), value), share));
      }
    }
  }
}

const RECIPROCAL = memory.data(4 * 32, 16);
const SHARE = RECIPROCAL + 32;
const DISTANCE = RECIPROCAL + 64;
const SUM = RECIPROCAL + 96;

/** The same in double-double. Column k has its halves at panel + 2k·gap and `gap` further. */
export function bsplineDD(
  rows: usize,
  x: usize,
  degree: usize,
  spans: usize,
  breaks: usize,
  panel: usize,
  gap: usize,
): void {
  const stride = gap * 2;
  memory.fill(panel, 0, (spans + degree) * stride);
  markSpans(rows, x, spans, breaks, panel, stride);
  for (let k: isize = 0; k < <isize>degree; k++) {
    for (let j = <isize>spans + k - 1; j >= 0; j--) {
      const low = breakAt(breaks, spans, j - k);
      const high = breakAt(breaks, spans, j + 1);
      if (low == high) continue;
      Exact.storeSum(f64x2.splat(high), f64x2.splat(-low), DISTANCE, 16);
      Exact.storeReciprocal(v128.load(DISTANCE), v128.load(DISTANCE, 16), RECIPROCAL, 16);
      for (let at: usize = 0, own = panel + j * stride; at < rows * 8; at += 16, own += 16) {
        if (!v128.any_true(v128.load(own))) continue;
        Register.set(SHARE, v128.load(own), v128.load(own + gap));
        Register.madd(SHARE, RECIPROCAL, ZERO, SHARE);

        Exact.storeSum(v128.load(x + at), f64x2.splat(-low), DISTANCE, 16);
        Register.set(SUM, v128.load(own + stride), v128.load(own + stride + gap));
        Register.madd(DISTANCE, SHARE, SUM, SUM);
        Register.save(SUM, own + stride, gap);

        Exact.storeSum(f64x2.splat(high), f64x2.neg(v128.load(x + at)), DISTANCE, 16);
        Register.madd(DISTANCE, SHARE, ZERO, SUM);
        Register.save(SUM, own, gap);
      }
    }
  }
}
