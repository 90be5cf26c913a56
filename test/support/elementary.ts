// Elementary functions to about 280 bits, by their series, on the numbers of dyadic.ts.

import { exact, multiply, ratio, subtract } from "./dyadic.js";

/** Fixed point, with room to take multiples of π off any double. */
function fixedPoint(bits) {
  const shift = BigInt(bits);
  const one = 1n << shift;
  const times = (a, b) => (a * b) / one;
  /** atanh s, or with a sign of −1, atan s. */
  const arc = (s, sign = 1n) => {
    const square = sign * times(s, s);
    let sum = 0n;
    for (let k = 1n, term = s; term !== 0n; k += 2n, term = times(term, square)) sum += term / k;
    return sum;
  };
  const from = ({ n, e }) => n << BigInt(e + bits);
  return { one, times, arc, from, to: (n) => ({ n, e: -bits }) };
}

const { one, times, arc, from, to } = fixedPoint(300);
const LN2 = 2n * arc(one / 3n);
const wide = fixedPoint(1400);
const PI = 16n * wide.arc(wide.one / 5n, -1n) - 4n * wide.arc(wide.one / 239n, -1n);

export function exp(x) {
  const fixed = from(exact(x));
  const [k, r] = [fixed / LN2, fixed % LN2];
  let sum = 0n;
  for (let j = 1n, term = one; term !== 0n; term = times(term, r) / j++) sum += term;
  return multiply(to(sum), { n: 1n, e: Number(k) });
}

export function log(x) {
  const { n, e } = exact(x);
  const length = n.toString(2).length;
  const m = from({ n, e: 1 - length });
  return to(2n * arc(((m - one) * one) / (m + one)) + BigInt(e + length - 1) * LN2);
}

export const power = (x, y) => exp(multiply(log(x), exact(y)));

/** The series of the sine from the term of degree 1, or of the cosine from that of degree 0. */
function wave(x, degree) {
  const r = (wide.from(exact(x)) % (2n * PI)) >> 1100n;
  const square = times(r, r);
  let sum = 0n;
  for (let j = degree, term = degree ? r : one; term !== 0n; j += 2n) {
    sum += term;
    term = -times(term, square) / ((j + 1n) * (j + 2n));
  }
  return to(sum);
}

export const sin = (x) => wave(x, 1n);
export const cos = (x) => wave(x, 0n);

/** The error of a double, in units of the last place of the exact value. */
export function ulps(value, truth) {
  if (!Number.isFinite(value)) return value === ratio(truth) ? 0 : Infinity;
  const size = truth.n.toString(2).replace("-", "").length + truth.e;
  const unit = { n: 1n, e: Math.max(size - 53, -1074) };
  return Math.abs(ratio(subtract(exact(value), truth), unit));
}
