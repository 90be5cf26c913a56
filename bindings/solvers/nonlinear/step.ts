// Steps that minimise the linear model at a point, ‖r − Js‖² + λ‖Ds‖², within the bounds. They are found for
// columns of unit length, so none depends on the units of a parameter.

import { type Point, type Problem, pull, zeros } from "./point.js";
import { backSubstitute, forwardSubstitute } from "./triangle.js";

export interface Step {
  /** Where it leads. */
  readonly parameters: number[];
  /** ‖Js‖, and the part of ‖r − Js‖² that J spans. */
  readonly offset: number;
  readonly left: number;
  /** The parameters that it solved for, and those that it could not tell from them. */
  readonly free: readonly number[];
  readonly aliased: readonly number[];
  /** The rows of the triangular factor of the free columns, each followed by its right side. */
  readonly triangle: readonly number[];
}

/** Rotates a row, which is zero before `first`, into a triangle of order k, whose diagonal stays positive. */
function rotateInto(t: number[], k: number, row: number[], first: number): void {
  for (let j = first, at = j * (k + 1); j < k; j++, at += k + 1) {
    const b = row[j];
    if (Math.abs(b) < 1e-150) continue;
    const a = t[at + j];
    if (a === 0) {
      for (let i = j; i <= k; i++) t[at + i] = b > 0 ? row[i] : -row[i];
      return;
    }
    const h = 1 / Math.sqrt(a * a + b * b);
    const c = a * h;
    const s = b * h;
    for (let i = j; i <= k; i++) {
      const above = t[at + i];
      t[at + i] = c * above + s * row[i];
      row[i] = c * row[i] - s * above;
    }
  }
}

/** Row i of R times a vector. */
function rowTimes(factor: readonly number[], i: number, s: readonly number[]): number {
  let sum = 0;
  for (let p = s.length, j = i; j < p; j++) sum += factor[i * (p + 1) + j] * s[j];
  return sum;
}

/** Scratch, since a small fit would otherwise spend most of its time making arrays. */
let row = zeros(8);

/** The factor of the free columns, for what the steps of the others leave of r. */
function factorise(
  factor: readonly number[],
  p: number,
  free: readonly number[],
  held: readonly number[] | null,
  damping: readonly number[] | null,
): number[] {
  const k = free.length;
  const t = zeros(k * (k + 1));
  if (row.length <= k) row = zeros(k + 1);
  let last = -1;
  for (let j = 0; j < k; j++) last = Math.max(last, free[j]);
  for (let i = 0; i <= last; i++) {
    for (let j = 0; j < k; j++) row[j] = factor[i * (p + 1) + free[j]];
    row[k] = factor[i * (p + 1) + p] - (held ? rowTimes(factor, i, held) : 0);
    rotateInto(t, k, row, 0);
  }
  for (let j = 0; damping && j < k; j++) {
    for (let i = j; i <= k; i++) row[i] = i === j ? damping[free[j]] : 0;
    rotateInto(t, k, row, j);
  }
  return t;
}

/** A column is redundant if no more than this of it is independent of those before it. */
const toleranceOf = ({ precision }: Problem): number => Math.max(2e-13, 100 * precision);

const NONE: readonly number[] = [];
const without = (all: readonly number[], j: number): number[] => all.filter((own) => own !== j);

/**
 * Moves some of the parameters. A bound holds any that pulls against it, and each that the step meets.
 *
 * @param damping √λ·D for columns of unit length.
 */
export function stepFrom(
  point: Point,
  problem: Problem,
  moving: readonly number[],
  damping: readonly number[] | null = null,
): Step {
  const { parameters: from, norms, factor } = point;
  const { lower, upper } = problem;
  const p = from.length;
  const parameters = from.slice();
  const s = zeros(p);
  let [free, aliased] = [moving, NONE];
  let held: number[] | null = null;
  for (const j of moving) {
    const outward = from[j] <= lower[j] ? -1 : from[j] >= upper[j] ? 1 : 0;
    if (outward !== 0 && outward * pull(point, j) >= 0) free = without(free, j);
  }

  for (;;) {
    const k = free.length;
    const triangle = factorise(factor, p, free, held, damping);
    const x = zeros(k);
    let blocked = -1;
    for (let j = k - 1; j >= 0; j--) {
      x[j] = triangle[j * (k + 1) + k];
      if (!(triangle[j * (k + 2)] > toleranceOf(problem) && norms[free[j]] > 0)) blocked = free[j];
    }
    if (blocked >= 0) {
      (held ??= zeros(p))[blocked] = s[blocked];
      [free, aliased] = [without(free, blocked), [...aliased, blocked]];
      continue;
    }

    backSubstitute(triangle, x);
    let share = 1;
    let bound = 0;
    for (let j = 0; j < k; j++) {
      const own = free[j];
      const limit = x[j] > s[own] ? upper[own] : lower[own];
      const room = ((limit - from[own]) * norms[own] - s[own]) / (x[j] - s[own]);
      if (room < share && x[j] !== s[own])
        [share, blocked, bound] = [Math.max(room, 0), own, limit];
    }
    for (let j = 0; j < k; j++) {
      const own = free[j];
      s[own] += share * (x[j] - s[own]);
      parameters[own] = Math.min(Math.max(from[own] + s[own] / norms[own], lower[own]), upper[own]);
    }
    if (blocked >= 0) {
      (held ??= zeros(p))[blocked] = s[blocked];
      [parameters[blocked], free] = [bound, without(free, blocked)];
      continue;
    }

    let offset = 0;
    let left = 0;
    for (let i = 0; i < p; i++) {
      const change = rowTimes(factor, i, s);
      offset += change * change;
      left += (factor[i * (p + 1) + p] - change) ** 2;
    }
    return { parameters, offset: Math.sqrt(offset), left, free, aliased, triangle };
  }
}

/** ‖Ds‖ for the step between two sets of parameters. */
export function distance(a: readonly number[], b: readonly number[], d: readonly number[]): number {
  let sum = 0;
  for (let j = 0; j < a.length; j++) sum += (d[j] * (a[j] - b[j])) ** 2;
  return Math.sqrt(sum);
}

/**
 * The damped step with ‖Ds‖ near the radius, given that the undamped one is longer. λ is found as by Hebden and
 * Moré: 1/‖Ds‖ is nearly linear in it, so Newton's method takes two or three tries.
 */
export function stepWithin(
  point: Point,
  problem: Problem,
  d: readonly number[],
  radius: number,
  undamped: Step,
): Step {
  const { parameters: from, norms } = point;
  const relative = d.map((own, j) => (norms[j] > 0 ? Math.min(own / norms[j], 1e100) : 0));
  let [low, high] = [0, Infinity];
  let [step, λ] = [undamped, 0];
  for (let tries = 0; ; tries++) {
    const length = distance(step.parameters, from, d);
    // A step that a bound cuts short tells Newton's method nothing, so there must be tries enough for bisection.
    if (length <= 1.1 * radius && (length >= 0.9 * radius || tries > 30)) return step;
    if (length > radius) low = λ;
    else high = λ;
    const { parameters, free, triangle } = step;
    const direction = free.map((j) => (relative[j] * d[j] * (parameters[j] - from[j])) / length);
    const slope = forwardSubstitute(triangle, direction).reduce((sum, own) => sum + own * own, 0);
    λ += (length / radius - 1) / slope;
    if (!(λ > low && λ < high) || tries > 8)
      λ = high < Infinity ? Math.max(Math.sqrt(low * high), high / 1000) : 100 * low || 1e-6;
    if (tries > 60) return step;
    const root = Math.sqrt(λ);
    step = stepFrom(
      point,
      problem,
      problem.order,
      relative.map((own) => root * own),
    );
  }
}
