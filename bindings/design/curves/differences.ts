// Derivatives by differences. No rule for the step suits every parameter: the centre of a peak may be 0 or a
// timestamp, whatever its width. So each step is found by trial, where truncation and rounding balance.

import { ROUNDOFF } from "../../core/error-model.js";
import { show } from "../../core/errors.js";
import { exponentOf, flatten, norm, tabulate } from "../../core/numbers.js";
import type { Box } from "./curve.js";
import type { Neighbourhood } from "./neighbourhood.js";

/** The best step, as a share of the distance over which the model bends, and the error that it leaves. */
const STEP = /* @__PURE__ */ Math.cbrt(ROUNDOFF);
export const DIFFERENCE_ERROR = 1e-10;

/** The slope and the curvature at 0 of the parabola through a change of 1 at a, and of 0 at b. */
const slope = (a: number, b: number): number => b / a / (b - a);
const curvature = (a: number, b: number): number => -2 / a / (b - a);

/**
 * The derivatives in parameter k, which last until the next call. They are zero if its offsets are.
 *
 * @param output The only one that is wanted, if not all are.
 */
export function differences(
  near: Neighbourhood,
  k: number,
  offsets: readonly number[],
  output?: number,
): Float64Array {
  const { θ, scratch, rows } = near;
  // The steps that are really taken, which rounding may make other than those intended.
  const a = θ[k] + offsets[2 * k] - θ[k];
  const b = θ[k] + offsets[2 * k + 1] - θ[k];
  if (!a || !b) return scratch.fill(0);
  const [u, v] = [near.beside(k, 0, a), near.beside(k, 1, b)];
  const start = (output ?? 0) * rows;
  return near.combine(
    slope(a, b),
    u,
    slope(b, a),
    v,
    start,
    output === undefined ? u.length : start + rows,
  );
}

function areFinite(values: Float64Array): boolean {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += 0 * values[i];
  return sum === 0;
}

interface Stencil {
  readonly offsets: readonly [number, number];
  /** The relative error that it is expected to leave. */
  readonly error: number;
}

/** How to sample parameter k: on both sides, unless a bound or the model's domain allows only one. */
function chooseStencil(
  near: Neighbourhood,
  k: number,
  { lower, upper }: Box,
  guess: number,
): Stencil {
  const { θ, values } = near;
  const rounding = ROUNDOFF * norm(values);
  const [least, most] = [4 * ROUNDOFF * Math.abs(θ[k]), (upper[k] - lower[k]) / 4];
  const sampleAt = (slot: number, by: number): Float64Array | null => {
    const to = θ[k] + by;
    const there = to >= lower[k] && to <= upper[k] && near.beside(k, slot, to - θ[k]);
    return there && areFinite(there) ? there : null;
  };

  let best: Stencil = { offsets: [0, 0], error: Infinity };
  for (let [h, trials] = [guess, 0]; trials < 16 && most > 0; trials++) {
    h = 2 ** exponentOf(Math.min(Math.max(h, least), most));
    if (h === Math.abs(best.offsets[0]) && best.error < 1) break;
    const forward = sampleAt(0, h);
    const backward = sampleAt(forward ? 1 : 0, -h);
    const a = forward ? h : -h;
    const b = forward && backward ? -h : 2 * a;
    const [u, v] = [forward ?? backward, b === -a ? backward : sampleAt(1, b)];
    if (!u || !v) {
      h /= 1024;
      continue;
    }
    const [s, t] = [a / h, b / h];
    const first = norm(near.combine(slope(s, t), u, slope(t, s), v));
    const second = norm(near.combine(curvature(s, t), u, curvature(t, s), v));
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

/** A wrong Jacobian would lead to a point that is no minimum, and call it one. */
function checkClaim(
  near: Neighbourhood,
  names: readonly string[],
  offsets: readonly number[],
  stencils: readonly Stencil[],
): void {
  const [claimed, { rows }] = [near.claim(), near];
  for (let k = 0; claimed && k < names.length; k++) {
    const ours = differences(near, k, offsets);
    const tolerance = (1e-6 + 100 * stencils[k].error) * norm(ours);
    let wrong = 0;
    for (let at = 0; at < ours.length; at += rows) {
      for (let i = at, own = at * names.length + k * rows; i < at + rows; i++, own++) {
        // On a row or two, the differences may straddle a corner of the model.
        if (Math.abs(ours[i] - claimed[own]) > tolerance && ++wrong > ours.length / 16)
          throw new RangeError(
            `jacobian gives ${claimed[own]} for the derivative in ${show(names[k])}, where the model's is ${Number(ours[i].toPrecision(7))}`,
          );
      }
    }
  }
}

/** Steps stay good until some parameter has moved by this many of its own. */
const REACH = 2e4;

/**
 * Returns a function that gives the offsets to use at some parameters.
 *
 * @param around On some rows from all over the data.
 */
export function calibrator(
  around: (θ: readonly number[]) => Neighbourhood,
  box: Box,
  names: readonly string[],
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
    const near = sound && inside && θ.every(isNear) ? null : around(θ);
    if (near && areFinite(near.values)) {
      stencils = θ.map((value, k) => {
        const guess = stencils[k]?.error < 1 ? offsets[2 * k] : STEP * (value || 1);
        return chooseStencil(near, k, box, Math.abs(guess));
      });
      [centre, offsets] = [θ, flatten(stencils.map((own) => own.offsets))];
      checkClaim(near, names, offsets, stencils);
    }
    return offsets;
  };
}
