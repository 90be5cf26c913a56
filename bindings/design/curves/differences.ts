// Derivatives by differences. No rule for the step suits every parameter: the centre of a peak may be 0 or a
// timestamp, whatever its width. So each step is found by trial, where truncation and rounding balance.

import { ROUNDOFF } from "../../core/error-model.js";
import { show } from "../../core/errors.js";
import { exponentOf, flatten, norm, tabulate } from "../../core/numbers.js";
import type { Box } from "./curve.js";

/** Gives some values on certain rows, column after column. They last until its next call. */
export type Model = (θ: readonly number[]) => Float64Array;

/** The best step, as a share of the distance over which the model bends, and the error that it leaves. */
const STEP = /* @__PURE__ */ Math.cbrt(ROUNDOFF);
export const DIFFERENCE_ERROR = 1e-10;

function moved(θ: readonly number[], k: number, by: number): number[] {
  const to = θ.slice();
  to[k] += by;
  return to;
}

/** The slope and the curvature at 0 of the parabola through a change of 1 at a, and of 0 at b. */
const slope = (a: number, b: number): number => b / a / (b - a);
const curvature = (a: number, b: number): number => -2 / a / (b - a);

/** The Jacobian for each output in turn, given the values at θ. A parameter whose offsets are zero has zeros. */
export function differences(
  f: Model,
  rows: number,
  θ: readonly number[],
  offsets: readonly number[],
  values: Float64Array,
): Float64Array {
  const p = θ.length;
  const jacobian = new Float64Array(p * values.length);
  for (let j = 0; j < 2 * p; j++) {
    const k = j >> 1;
    // The steps that are really taken, which rounding may make other than those intended.
    const own = θ[k] + offsets[j] - θ[k];
    const other = θ[k] + offsets[j ^ 1] - θ[k];
    if (!own || !other) continue;
    const there = f(moved(θ, k, own));
    const share = slope(own, other);
    for (let at = 0; at < values.length; at += rows) {
      for (let i = at, to = at * p + k * rows; i < at + rows; i++, to++)
        jacobian[to] += share * (there[i] - values[i]);
    }
  }
  return jacobian;
}

/** ‖au + bv‖ */
function normOfSum(a: number, u: Float64Array, b: number, v: Float64Array): number {
  const sum = u.slice();
  for (let i = 0; i < sum.length; i++) sum[i] = a * u[i] + b * v[i];
  return norm(sum);
}

interface Stencil {
  readonly offsets: readonly [number, number];
  /** The relative error that it is expected to leave. */
  readonly error: number;
}

/** How to sample parameter k: on both sides, unless a bound or the model's domain allows only one. */
function chooseStencil(
  f: Model,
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
    const change = f(moved(θ, k, by)).slice();
    for (let i = 0; i < change.length; i++)
      if (!Number.isFinite((change[i] -= values[i]))) return null;
    return change;
  };

  let best: Stencil = { offsets: [0, 0], error: Infinity };
  for (let [h, trials] = [guess, 0]; trials < 16 && most > 0; trials++) {
    h = 2 ** exponentOf(Math.min(Math.max(h, least), most));
    if (h === Math.abs(best.offsets[0]) && best.error < 1) break;
    const [forward, backward] = [changeAt(h), changeAt(-h)];
    const a = forward ? h : -h;
    const b = forward && backward ? -h : 2 * a;
    const [u, v] = [forward ?? backward, b === -a ? backward : changeAt(b)];
    if (!u || !v) {
      h /= 1024;
      continue;
    }
    const [s, t] = [a / h, b / h];
    const first = normOfSum(slope(s, t), u, slope(t, s), v);
    const second = normOfSum(curvature(s, t), u, curvature(t, s), v);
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
 * @param f On so many rows from all over the data.
 */
export function calibrator(
  f: Model,
  rows: number,
  box: Box,
  claim?: Claim,
): (θ: readonly number[]) => readonly number[] {
  const zeros = tabulate(2 * box.lower.length, () => 0);
  let [centre, offsets]: (readonly number[])[] = [[], zeros];
  const isNear = (value: number, k: number): boolean =>
    Math.abs(value - centre[k]) <= REACH * Math.abs(offsets[2 * k]);
  let stencils: Stencil[] = [];
  return (θ) => {
    const sound = stencils.every(({ error }, k) => error < 1 || box.lower[k] === box.upper[k]);
    const inside = offsets.every(
      (by, j) => θ[j >> 1] + by >= box.lower[j >> 1] && θ[j >> 1] + by <= box.upper[j >> 1],
    );
    const values = sound && inside && θ.every(isNear) ? null : f(θ).slice();
    if (values?.every(Number.isFinite)) {
      stencils = θ.map((value, k) => {
        const guess = stencils[k]?.error < 1 ? offsets[2 * k] : STEP * (value || 1);
        return chooseStencil(f, θ, values, k, box, Math.abs(guess));
      });
      [centre, offsets] = [θ, flatten(stencils.map((own) => own.offsets))];
      if (claim) {
        const found = differences(f, rows, θ, offsets, values);
        checkClaim(claim, claim.jacobian(θ), found, rows, stencils);
      }
    }
    return offsets;
  };
}
