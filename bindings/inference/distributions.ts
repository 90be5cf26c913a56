// The only file that knows the library of distributions. The build inlines what it requires. Unlike an
// import, that runs on first use, so a program that only fits neither waits for it nor bundles it.

/* eslint-disable @typescript-eslint/no-require-imports */

import type Betainc from "@stdlib/math-base-special-betainc";
import type Erfcinv from "@stdlib/math-base-special-erfcinv";
import type Gammainc from "@stdlib/math-base-special-gammainc";
import type TQuantile from "@stdlib/stats-base-dists-t-quantile";

function chiSquaredTail(x: number, freedom: number): number {
  const gammainc: typeof Gammainc = require("@stdlib/math-base-special-gammainc");
  if (!(x >= 0 && freedom > 0)) return NaN;
  return x < Infinity ? gammainc(x / 2, freedom / 2, true, true) : 0;
}

/** P(F > f). The incomplete beta function is given whichever of x and 1 − x keeps its digits. */
export function fTail(f: number, numerator: number, denominator: number): number {
  if (denominator === Infinity) return chiSquaredTail(numerator * f, numerator);
  const betainc: typeof Betainc = require("@stdlib/math-base-special-betainc");
  const odds = (numerator * f) / denominator;
  if (!(odds >= 0 && numerator > 0 && denominator > 0)) return NaN;
  return odds > 1
    ? betainc(1 / (1 + odds), denominator / 2, numerator / 2, true, false)
    : betainc(odds / (1 + odds), numerator / 2, denominator / 2, true, true);
}

/** P(|T| > |t|). */
export function tTails(t: number, freedom: number): number {
  return fTail(t * t, 1, freedom);
}

/** The t for which P(|T| ≤ t) is the level. With infinitely many degrees of freedom, T is normal. */
export function criticalT(level: number, freedom: number): number {
  if (freedom === Infinity) {
    const erfcinv: typeof Erfcinv = require("@stdlib/math-base-special-erfcinv");
    return Math.SQRT2 * erfcinv(1 - level);
  }
  const quantile: typeof TQuantile = require("@stdlib/stats-base-dists-t-quantile");
  return freedom > 0 ? -quantile((1 - level) / 2, freedom) : NaN;
}
