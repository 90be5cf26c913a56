// Cosines and sines of multiples of the angle (π/2)·x/quarter.
//
// Whole quarter periods come off x without error before anything is rounded, so the angle is as
// accurate a billion periods from the origin as next to it. What is left, at most π/4, goes through
// Taylor's series. Each further harmonic is a rotation of the one before.

import { Exact } from "../double-double/exact";
import { Register, ZERO } from "../double-double/register";
import { Lanes } from "../lanes";

/** Terms of each series for double precision, and for double-double. */
const TERMS: usize = 9;
const EXACT_TERMS: usize = 15;

/** Register k holds 1/k!. */
const SERIES = memory.data(<i32>EXACT_TERMS * 64, 16);
const RATE = memory.data(7 * 32, 16);
const ANGLE = RATE + 32;
const SPARE = RATE + 64;
/** Each of these is two registers: a cosine, then a sine. */
const FIRST = RATE + 96;
const LATEST = RATE + 160;

/** Fills in SERIES, and RATE = (π/2)/quarter. */
function prepare(quarter: f64): void {
  const zero = f64x2.splat(0);
  Register.assign(SERIES, f64x2.splat(1));
  for (let k: usize = 1; k < 2 * EXACT_TERMS; k++) {
    Exact.storeReciprocal(f64x2.splat(<f64>k), zero, SPARE, 16);
    Register.madd(SERIES + (k - 1) * 32, SPARE, ZERO, SERIES + k * 32);
  }
  Register.set(SPARE, f64x2.splat(Math.PI / 2), f64x2.splat(6.123233995736766e-17));
  Exact.storeReciprocal(f64x2.splat(quarter), zero, RATE, 16);
  Register.madd(RATE, SPARE, ZERO, RATE);
}

/** Returns x less a whole number of quarters, and leaves the cosine and sine of those in LATEST. */
function reduce(x: v128, quarter: f64): v128 {
  const quarters = f64x2.splat(quarter);
  let count = f64x2.splat(0);
  // The second round matters only where the first quotient has more than 53 bits.
  for (let round = 0; round < 2; round++) {
    const whole = f64x2.nearest(f64x2.div(x, quarters));
    const product = f64x2.mul(whole, quarters);
    x = f64x2.sub(f64x2.sub(x, product), Exact.productError(whole, quarters, product));
    count = moduloFour(f64x2.add(count, moduloFour(whole)));
  }
  const one = f64x2.splat(1);
  Register.assign(LATEST, f64x2.sub(f64x2.abs(f64x2.sub(count, f64x2.splat(2))), one));
  Register.assign(LATEST + 32, f64x2.sub(one, f64x2.abs(f64x2.sub(count, one))));
  return x;
}

function moduloFour(k: v128): v128 {
  return f64x2.sub(k, f64x2.mul(f64x2.splat(4), f64x2.floor(f64x2.mul(k, f64x2.splat(0.25)))));
}

/**
 * Fills columns 2k − 1 and 2k of a panel with the cosine and sine of harmonic k, times column 0.
 *
 * Requires  `quarter` is of order one.
 * Accuracy  Harmonic k errs by about k roundoffs of 1.
 */
export function fourier(
  rows: usize,
  x: usize,
  quarter: f64,
  harmonics: usize,
  panel: usize,
  stride: usize,
): void {
  prepare(quarter);
  for (let at: usize = 0; at < rows * 8; at += 16) {
    const angle = f64x2.mul(reduce(v128.load(x + at), quarter), v128.load(RATE));
    const square = f64x2.neg(f64x2.mul(angle, angle));
    let c = f64x2.splat(0);
    let s = c;
    for (let k = TERMS; k > 0; k--) {
      c = Lanes.madd(c, square, v128.load(SERIES + (2 * k - 2) * 32));
      s = Lanes.madd(s, square, v128.load(SERIES + (2 * k - 1) * 32));
    }
    s = f64x2.mul(s, angle);
    const cosine = f64x2.sub(f64x2.mul(c, v128.load(LATEST)), f64x2.mul(s, v128.load(LATEST, 32)));
    const sine = Lanes.madd(s, v128.load(LATEST), f64x2.mul(c, v128.load(LATEST, 32)));

    c = v128.load(panel + at);
    s = f64x2.splat(0);
    for (let k: usize = 0, out = panel + stride + at; k < harmonics; k++, out += 2 * stride) {
      const next = f64x2.sub(f64x2.mul(c, cosine), f64x2.mul(s, sine));
      s = Lanes.madd(s, cosine, f64x2.mul(c, sine));
      c = next;
      v128.store(out, c);
      v128.store(out + stride, s);
    }
  }
}

/** Rotates the cosine and sine at `point` by those at `by`. */
function rotate(point: usize, by: usize): void {
  Register.madd(point + 32, by + 32, ZERO, SPARE);
  Register.negate(SPARE, SPARE);
  Register.madd(point + 32, by, ZERO, point + 32);
  Register.madd(point, by + 32, point + 32, point + 32);
  Register.madd(point, by, SPARE, point);
}

/** The same in double-double and without weights. Column k has its halves at panel + 2k·gap and `gap` further. */
export function fourierDD(
  rows: usize,
  x: usize,
  quarter: f64,
  harmonics: usize,
  panel: usize,
  gap: usize,
): void {
  prepare(quarter);
  for (let at: usize = 0; at < rows * 8; at += 16) {
    Register.assign(ANGLE, reduce(v128.load(x + at), quarter));
    Register.madd(ANGLE, RATE, ZERO, ANGLE);
    Register.madd(ANGLE, ANGLE, ZERO, SPARE);
    Register.negate(SPARE, SPARE);
    memory.fill(FIRST, 0, 64);
    for (let k = EXACT_TERMS; k > 0; k--) {
      Register.madd(FIRST, SPARE, SERIES + (2 * k - 2) * 32, FIRST);
      Register.madd(FIRST + 32, SPARE, SERIES + (2 * k - 1) * 32, FIRST + 32);
    }
    Register.madd(FIRST + 32, ANGLE, ZERO, FIRST + 32);
    rotate(FIRST, LATEST);

    memory.copy(LATEST, FIRST, 64);
    for (let k: usize = 0, out = panel + 2 * gap + at; k < harmonics; k++, out += 4 * gap) {
      if (k > 0) rotate(LATEST, FIRST);
      Register.save(LATEST, out, gap);
      Register.save(LATEST + 32, out + 2 * gap, gap);
    }
  }
}
