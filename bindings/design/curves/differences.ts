// Derivatives by differences. No rule for the step suits every parameter: the centre of a peak may be 0 or a
// timestamp, whatever its width. So each step is found by trial, where truncation and rounding balance.

import { ROUNDOFF } from "../../core/error-model.js";
import { show } from "../../core/errors.js";
import { exponentOf, norm } from "../../core/numbers.js";
import type { Box } from "./curve.js";

/** Gives some values for so many rows, column after column. */
export type Model = (
  x: readonly Float64Array[],
  rows: number,
  θ: readonly number[],
) => Float64Array;

/** The best step, as a share of the distance over which the model bends, and the error that it leaves. */
const STEP = /* @__PURE__ */ Math.cbrt(ROUNDOFF);
export const DIFFERENCE_ERROR = 1e-10;

const moved = (θ: readonly number[], k: number, by: number): number[] =>
  θ.map((value, j) => (j === k ? value + by : value));

/** The slope and the curvature at 0 of the parabola through the changes u at a and v at b. */
const slope = (a: number, u: number, b: number, v: number): number =>
  ((u / a) * b - (v / b) * a) / (b - a);
const curvature = (a: number, u: number, b: number, v: number): number =>
  (2 * (v / b - u / a)) / (b - a);

/** The Jacobian for each output in turn, given the values at θ. A parameter whose offsets are zero has zeros. */
export function differences(
  f: Model,
  x: readonly Float64Array[],
  rows: number,
  θ: readonly number[],
  offsets: readonly number[],
  values: Float64Array,
): Float64Array {
  const p = θ.length;
  const jacobian = new Float64Array(p * values.length);
  θ.forEach((value, k) => {
    // The steps that are really taken, which rounding may make other than those intended.
    const [a, b] = [0, 1].map((j) => value + offsets[2 * k + j] - value);
    if (!a || !b) return;
    const [u, v] = [a, b].map((by) => f(x, rows, moved(θ, k, by)));
    const [ofU, ofV] = [slope(a, 1, b, 0), slope(a, 0, b, 1)];
    for (let at = 0; at < values.length; at += rows) {
      for (let i = at, to = at * p + k * rows; i < at + rows; i++, to++)
        jacobian[to] = ofU * (u[i] - values[i]) + ofV * (v[i] - values[i]);
    }
  });
  return jacobian;
}

interface Stencil {
  readonly offsets: readonly [number, number];
  /** The relative error that it is expected to leave. */
  readonly error: number;
}

/** How to sample parameter k: on both sides, unless a bound or the model's domain allows only one. */
function chooseStencil(
  at: (θ: readonly number[]) => Float64Array,
  θ: readonly number[],
  values: Float64Array,
  k: number,
  { lower, upper }: Box,
  guess: number,
): Stencil {
  const rounding = ROUNDOFF * norm(values);
  const [least, most] = [4 * ROUNDOFF * Math.abs(θ[k]), (upper[k] - lower[k]) / 4];
  const changeAt = (by: number): Float64Array | null => {
    if (!(θ[k] + by >= lower[k] && θ[k] + by <= upper[k])) return null;
    const change = at(moved(θ, k, by)).map((value, i) => value - values[i]);
    return change.every(Number.isFinite) ? change : null;
  };

  let best: Stencil = { offsets: [0, 0], error: Infinity };
  for (let [h, trials] = [guess, 0]; trials < 16 && most > 0; trials++) {
    h = 2 ** exponentOf(Math.min(Math.max(h, least), most));
    const [forward, backward] = [h, -h].map(changeAt);
    const a = forward ? h : -h;
    const b = forward && backward ? -h : 2 * a;
    const [u, v] = [forward ?? backward, b === -a ? backward : changeAt(b)];
    if (!u || !v) {
      h /= 1024;
      continue;
    }
    const [first, second] = [slope, curvature].map((own) =>
      norm(u.map((change, i) => own(a / h, change, b / h, v[i]))),
    );
    // The second difference tells how far the model bends, unless it is only rounding.
    const [noise, bend] = [rounding / first, Math.max(second - 8 * rounding, 0) / first || 0];
    const error = first > 0 ? noise + bend * bend : Infinity;
    if (error < best.error || !best.offsets[0]) best = { offsets: [a, b], error };
    else if (best.error < 1) break;
    if (error <= DIFFERENCE_ERROR) break;
    const wanted = bend > 0 ? Math.cbrt(noise / (2 * bend * bend)) : noise / (STEP * STEP);
    h *= first > 0 ? Math.min(Math.max(wanted, 1e-4), 1e6) : second > 0 ? 1e-3 : 1e6;
  }
  return best;
}

/** A Jacobian of the caller's, with the names of its columns. */
interface Claim {
  readonly jacobian: Model;
  readonly names: readonly string[];
}

/** A wrong Jacobian would lead to a point that is no minimum, and call it one. */
function checkClaim(
  { names }: Claim,
  claimed: Float64Array,
  found: Float64Array,
  rows: number,
  stencils: readonly Stencil[],
): void {
  stencils.forEach(({ error }, k) => {
    const own = (all: Float64Array): Float64Array =>
      all.filter((_, at) => Math.floor(at / rows) % names.length === k);
    const [theirs, ours] = [claimed, found].map(own);
    const wrong = ours.filter(
      (value, i) => Math.abs(value - theirs[i]) > (1e-6 + 100 * error) * norm(ours),
    );
    // On a row or two, the differences may straddle a corner of the model.
    if (wrong.length <= ours.length / 16) return;
    const i = ours.indexOf(wrong[0]);
    throw new RangeError(
      `jacobian gives ${theirs[i]} for the derivative in ${show(names[k])}, where the model's is ${Number(ours[i].toPrecision(7))}`,
    );
  });
}

/** Steps stay good until some parameter has moved by this many of its own. */
const REACH = 2e4;

/**
 * Returns a function that gives the offsets to use at some parameters.
 *
 * @param x Some rows from all over the data.
 */
export function calibrator(
  f: Model,
  x: readonly Float64Array[],
  box: Box,
  claim?: Claim,
): (θ: readonly number[]) => readonly number[] {
  const rows = x[0]?.length ?? 1;
  const at = (θ: readonly number[]): Float64Array => f(x, rows, θ);
  const zeros = box.lower.flatMap(() => [0, 0]);
  let [centre, offsets]: (readonly number[])[] = [[], zeros];
  const isNear = (value: number, k: number): boolean =>
    Math.abs(value - centre[k]) <= REACH * Math.abs(offsets[2 * k]);
  let stencils: Stencil[] = [];
  return (θ) => {
    const sound = stencils.every(({ error }, k) => error < 1 || box.lower[k] === box.upper[k]);
    const inside = offsets.every(
      (by, j) => θ[j >> 1] + by >= box.lower[j >> 1] && θ[j >> 1] + by <= box.upper[j >> 1],
    );
    const values = sound && inside && θ.every(isNear) ? null : at(θ);
    if (values?.every(Number.isFinite)) {
      stencils = θ.map((value, k) => {
        const guess = stencils[k]?.error < 1 ? offsets[2 * k] : STEP * (value || 1);
        return chooseStencil(at, θ, values, k, box, Math.abs(guess));
      });
      [centre, offsets] = [θ, stencils.flatMap((own) => own.offsets)];
      if (claim) {
        const found = differences(f, x, rows, θ, offsets, values);
        checkClaim(claim, claim.jacobian(x, rows, θ), found, rows, stencils);
      }
    }
    return offsets;
  };
}
