// Huber's estimate, with the scale s = median|r|/0.6745 of its own residuals. For each s the minimum is unique, so
// that is one equation in s, which the secant method solves.

import { count, show } from "../../../core/errors.js";
import type { Task } from "../../../passes/pass.js";
import { medianOfChi } from "../chi.js";
import type { Loss } from "../criterion.js";
import { noConvergence } from "../newton.js";
import { dampingAfter, type Estimation, MAD, Robust, type Scaled, TOLERANCE } from "../robust.js";
import { onSample, sampleOf } from "../stages.js";

const FORMULAS = {
  psi: "pmin(t, k)",
  rho: "psi * (t - psi / 2)",
  omega: "pmin(k / t, 1)",
  slope: "t <= k",
};

const [ROUGH_ROUNDS, MAX_ROUNDS] = [32, 300];

/** A round ends after so many steps. If the first does, it starts again at so many times the scale. */
const [PATIENCE, RAISE] = [64, 1e4];

/** A bracket for the median has room for about so many rows. With fewer it might miss, which costs a pass. */
const NEIGHBOURS = 256;

/** A step in new working columns has no known length, which is given as infinite. */
const isBeyond = (length: number, limit: number): boolean => length > limit && length < Infinity;

/**
 * @param tolerance Of the scale, relatively.
 * @param piloted Whether the start is the fit to a sample.
 */
function* balance(
  fit: Estimation,
  start: Scaled,
  tolerance: number,
  piloted = false,
): Task<Scaled> {
  let { estimate, scale } = start;
  let damping = piloted ? 0.02 : 1;
  let [earlier, earlierGap] = [NaN, NaN];
  let [low, high] = [0, Infinity];
  // Of the scale, relatively. A start tells nothing of how far it is off.
  let change = NaN;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const s = scale;
    // A remote row that the sample missed may pull the fit by many times its scale, and steps at that scale would crawl.
    const limit = piloted ? s * Math.sqrt(fit.rows) : Infinity;
    let steps = 0;
    // There is no use in more digits than the next change of scale will spoil, unless the rounds drag on.
    const share = round < ROUGH_ROUNDS ? 1 / 32 : 0;
    const step = yield* fit.minimise(
      estimate,
      s,
      (length, left) =>
        ++steps === PATIENCE ||
        isBeyond(length, limit) ||
        left <= Math.max(share * length, TOLERANCE * s),
      damping,
    );
    if (isBeyond(step.length, limit)) return yield* fromAbove(fit, tolerance);
    // Outliers that outweigh the other rows move the fit by only a few times the scale in each step.
    if (steps === PATIENCE && round === 0)
      return yield* balance(fit, { ...start, scale: RAISE * s }, tolerance);
    const distance = step.stage.estimate === estimate ? step.length : Infinity;
    [estimate, damping] = [step.next, dampingAfter(step)];
    const rootN = Math.sqrt(step.reduction.counts.observations);
    const reach = Math.max(Math.min(4 * damping, change + damping), NEIGHBOURS / rootN ** 2);
    const near =
      reach < 0.1 ? { low: MAD * s * (1 - reach), high: MAD * s * (1 + reach) } : undefined;
    const found = (yield* fit.medianDistance(estimate, near)) / MAD;

    // Near a solution, the gap falls as the scale rises.
    const gap = found - s;
    const slope = (gap - earlierGap) / (s - earlier);
    // Where the secant points to zero, the gap may be lost in rounding well before the scale is.
    const vanishing = slope < 0 && gap <= 0.75 * slope * s;
    if (Math.min(found, vanishing ? -gap : found) <= fit.roundingAfter(step))
      return { estimate, scale: 0, error: step.noise };

    // The last change of scale moved the residuals by no more than this share of itself, and so will the next if it is small.
    const moved = (8 * distance) / rootN / Math.abs(s - earlier) || 1;
    const influence = Math.min(Math.max(moved, Math.abs(gap) / s), 1);
    const ofScale = (influence * Math.abs(gap)) / Math.min(Math.max(-slope || 1, 0.01), 1);
    const ofStep = step.length * Math.max(damping, 1 / (rootN * rootN));
    const allowed = Math.max(tolerance * s, fit.rounding);
    if (ofScale <= Math.max(allowed, step.noise / rootN) && ofStep <= Math.max(allowed, step.noise))
      return { estimate, scale: found, error: Math.max(ofScale * rootN, ofStep, step.noise) };

    // With few rows to spare the gap has corners, between which the secant would cycle.
    if (Math.abs(gap) > step.length) [low, high] = gap > 0 ? [s, high] : [low, s];
    // A bracket that closes on an open gap has an end from a minimum that was too rough.
    if (high - low < Math.abs(gap) / 64) [low, high] = [0, Infinity];
    // While the median is among rows that could fit exactly, the gap is a fixed share of the scale, however small.
    // The secant then leads nowhere, and the strides double until the gap starts to close.
    const stride = Math.sign(gap) * Math.max(Math.abs(gap), 2 * Math.abs(s - earlier));
    const move = slope >= -1e-4 ? stride : slope < 0 ? -gap / slope : gap;
    scale = Math.min(Math.max(s + move, found / 8), 4 * found);
    if (scale <= low || scale >= high)
      scale = Math.sqrt(low || s / 4) * Math.sqrt(high < Infinity ? high : 4 * s);
    [earlier, earlierGap, change] = [s, gap, Math.abs(scale / s - 1)];
  }
  throw noConvergence(count(MAX_ROUNDS, "iteration"));
}

/** From the side of least squares, as R's `rlm` comes. */
function* fromAbove(fit: Estimation, tolerance: number): Task<Scaled> {
  const estimate = fit.guesses[0] ?? new Float64Array(fit.design.unknowns);
  const scale = 8 * ((yield* fit.medianDistance(estimate)) || fit.rounding / Number.EPSILON);
  return scale > 0
    ? yield* balance(fit, { estimate, scale, error: 0 }, tolerance)
    : { estimate, scale, error: 0 };
}

function* estimate(fit: Estimation): Task<Scaled> {
  const spans = sampleOf(fit.rows, fit.design.unknowns);
  const pilot = spans && (yield* onSample(spans, fromAbove(fit.on(0), 1e-3)));
  fit.newton.iterations = 0;
  return yield* pilot && pilot.scale > 0
    ? balance(fit, pilot, TOLERANCE, true)
    : fromAbove(fit, TOLERANCE);
}

/**
 * Squares for residuals up to k times their scale, and absolute values beyond. It resists outliers in y, but not
 * in x. The default of 1.345 keeps 95% of the efficiency of least squares under normal errors.
 */
export function huber(k = 1.345): Loss {
  if (typeof k !== "number" || !(k > 0 && k < Infinity))
    throw new RangeError(`huber()'s k must be a positive number, got ${show(k)}`);
  return new Robust({
    description: { name: "huber", k },
    k,
    formulas: FORMULAS,
    redescends: false,
    subsets: 16,
    estimate,
    consistency: (q) => MAD / medianOfChi(q),
  });
}
