// Many bracketed roots at once, by Chandrupatla's method. Each step evaluates the function for all of them in one call.

import { positionsWhere } from "../../core/arrays.js";

/** The function of each of some problems, at a point for each. */
export type Residuals = (x: Float64Array, problems: Int32Array) => Float64Array;

/** Relative to any double, this is between half and one and a half units in its last place. */
const NUDGE = 0.625 * Number.EPSILON;

/**
 * A point between two others, or one of them if they are neighbours. It halves the exponent's range
 * before the value's, so that about a hundred steps bring any two doubles together.
 */
export function between(a: number, b: number): number {
  if (a === 0 || b === 0) return (a + b) * 2 ** -16;
  const ratio = a / b;
  if (a < 0 !== b < 0) return 0;
  if (ratio < 4 && ratio > 1 / 4) return a + (b - a) / 2;
  return Math.sign(a) * Math.sqrt(Math.abs(a)) * Math.sqrt(Math.abs(b));
}

export function isInside(x: number, a: number, b: number): boolean {
  return (a < x && x < b) || (b < x && x < a);
}

/**
 * Narrows each bracket until the function is zero or the ends are neighbours, and gives the end where it is
 * smaller. So does a bracket without a change of sign, at once. The function may be infinite.
 *
 * @param a One end for each of the `problems`. It is overwritten with the roots, and `b` is destroyed.
 * @returns The function at the roots.
 */
export function findRoots(
  f: Residuals,
  problems: Int32Array,
  a: Float64Array,
  b: Float64Array,
): Float64Array {
  // The newest point is a, the root lies between it and b, and c is the end that it replaced.
  const [fa, fb] = [f(a, problems), f(b, problems)];
  const [c, fc] = [a.slice().fill(NaN), a.slice().fill(NaN)];
  const [open, asked] = [positionsWhere(a.length, () => true), problems.slice()];
  const x = a.slice();
  for (let count = open.length; count > 0;) {
    let left = 0;
    for (let i = 0; i < count; i++) {
      const k = open[i];
      const straddles = Math.sign(fa[k]) * Math.sign(fb[k]) < 0;
      const next = straddles ? step(a[k], b[k], c[k], fa[k], fb[k], fc[k]) : NaN;
      if (isInside(next, a[k], b[k])) {
        x[left] = next;
        asked[left] = problems[k];
        open[left++] = k;
      } else if (Math.abs(fb[k]) < Math.abs(fa[k])) {
        a[k] = b[k];
        fa[k] = fb[k];
      }
    }
    count = left;
    const values = f(x.subarray(0, count), asked.subarray(0, count));
    for (let i = 0; i < count; i++) {
      const k = open[i];
      const crossed = values[i] < 0 !== fa[k] < 0;
      c[k] = crossed ? b[k] : a[k];
      fc[k] = crossed ? fb[k] : fa[k];
      if (crossed) {
        b[k] = a[k];
        fb[k] = fa[k];
      }
      a[k] = x[i];
      fa[k] = values[i];
    }
  }
  return fa;
}

/** The secant's root at first, then that of the inverse parabola if it is monotone on the bracket, and otherwise bisection. */
function step(a: number, b: number, c: number, fa: number, fb: number, fc: number): number {
  let share = fa / (fa - fb);
  if (!Number.isNaN(c)) {
    const xi = (a - b) / (c - b);
    const phi = (fa - fb) / (fc - fb);
    if (!(phi * phi < xi && (1 - phi) * (1 - phi) < 1 - xi)) return between(a, b);
    share = share * (fc / (fc - fb)) + ((c - a) / (b - a)) * (fa / (fc - fa)) * (fb / (fc - fb));
  }
  let x = a + share * (b - a);
  // A step that rounds to nothing goes to the next double, which is then likely to close the bracket.
  if (x === a) x += Math.sign(b - a) * Math.abs(a) * NUDGE;
  else if (x === b) x += Math.sign(a - b) * Math.abs(b) * NUDGE;
  return isInside(x, a, b) ? x : between(a, b);
}
