// The search for a minimum sees the data only through `Point`s, so it serves rows in any place.

import { timesPowerOfTwo } from "../../core/numbers.js";
import type { Box } from "../../design/curves/curve.js";
import type { Inspection } from "../../passes/jacobian.js";

/**
 * The QR factor of [J r] at some parameters, where r is the weighted residual in working units. Vectors are
 * plain arrays, which cost far less to make than typed ones.
 */
export interface Point {
  readonly parameters: readonly number[];
  /** The norms of J's columns. */
  readonly norms: readonly number[];
  /** The rows of [R Qᵀr], with each column of R divided by its norm. */
  readonly factor: readonly number[];
  /** The square of the part of r that J does not span, and that of all of it. */
  readonly rest: number;
  readonly squares: number;
}

/** Yields parameters, and is given the point there, or null if the model or a derivative is not finite. */
export type Search<T> = Generator<readonly number[], T, Point | null>;

export interface Problem extends Box {
  /** The parameters that are solved for exactly, given the others. */
  readonly linear: readonly number[];
  /** Those, and then the rest that are not fixed. Of two that do the same, the later stays where it is. */
  readonly order: readonly number[];
  /** The relative error of J. */
  readonly precision: number;
  /** The norm of the weighted y. */
  readonly size: number;
  /** It is told of each step that is taken, and may throw. */
  readonly onStep: (parameters: readonly number[], squares: number) => void;
}

export const nonlinearOf = ({ order, linear }: Problem): number[] => order.slice(linear.length);

/** Why a search ended at no minimum. */
export interface Failure {
  readonly reason: "undefined" | "unstarted" | "stalled" | "flat" | "exhausted" | "stopped";
  readonly parameters: readonly number[];
  /** The parameters that are to blame, if any are. */
  readonly culprits?: readonly number[];
  readonly fault?: Inspection["fault"];
}

export interface Minimum {
  readonly parameters: readonly number[];
  readonly squares: number;
  /** The last point that was evaluated. It is so near that its Jacobian serves. */
  readonly point: Point;
  /** The factor of its free columns: see `Step`. */
  readonly triangle: readonly number[];
  /** The parameters that are neither at a bound nor redundant, and those that are redundant. */
  readonly free: readonly number[];
  readonly aliased: readonly number[];
  /** How far the fitted values may be from those of the true minimum, and how far rounding alone moves them. */
  readonly error: number;
  readonly noise: number;
}

/** V8 holds this as doubles, and so its slices too. Arrays of small integers would be copied at their first fraction. */
const ZEROS = [0.5].fill(0);

export function zeros(n: number): number[] {
  while (ZEROS.length < n) ZEROS.push(0);
  return ZEROS.slice(0, n);
}

/** Entry k of Jᵀr, over the norm of column k. Where it is positive, raising the parameter improves the fit. */
export function pull({ factor, norms }: Point, k: number): number {
  const p = norms.length;
  let sum = 0;
  for (let i = 0, at = 0; i <= k; i++, at += p + 1) sum += factor[at + k] * factor[at + p];
  return sum;
}

/**
 * @param r The rows of [R Qᵀr], `step` apart from `first` on.
 * @param exponents The powers of two by which the columns of J were divided, and last that of y.
 */
export function pointOf(
  parameters: readonly number[],
  r: Float64Array,
  first: number,
  step: number,
  rest: number,
  exponents: readonly number[],
): Point | null {
  const p = parameters.length;
  const [norms, factor] = [zeros(p), zeros(p * (p + 1))];
  let [squares, all] = [rest, 0];
  for (let k = 0; k < p; k++) {
    let sum = 0;
    for (let i = 0; i <= k; i++) sum += r[first + i * step + k] ** 2;
    const norm = Math.sqrt(sum);
    for (let i = 0; i <= k && norm > 0; i++)
      factor[i * (p + 1) + k] = r[first + i * step + k] / norm;
    const power = exponents[k] - exponents[p];
    norms[k] = power === 0 ? norm : timesPowerOfTwo(norm, power);
    squares += (factor[k * (p + 1) + p] = r[first + k * step + p]) ** 2;
    all += norms[k];
  }
  return Number.isFinite(squares + all) ? { parameters, norms, factor, rest, squares } : null;
}

export function isInside(parameters: readonly number[], { lower, upper }: Box): boolean {
  for (let j = 0; j < parameters.length; j++)
    if (!(parameters[j] >= lower[j] && parameters[j] <= upper[j])) return false;
  return true;
}
