// A point, with what its linear model says: the best of the linear parameters, and Gauss and Newton's step.

import { ROUNDOFF } from "../../core/error-model.js";
import type { Point, Problem, Search } from "./point.js";
import { type Step, stepFrom } from "./step.js";

/** Whatever its parameters cancel, no model is excused more rounding than this share of y. */
const MAX_NOISE = 1e-7;

/** Nor may J be so uncertain that more than this share of r is excused. */
const MAX_TURN = 1e-5;

export class Iterate {
  /** With the linear parameters at their best, which is variable projection. */
  readonly parameters: readonly number[];
  readonly squares: number;
  #step?: Step;

  constructor(
    readonly point: Point,
    private readonly problem: Problem,
  ) {
    const best = problem.linear.length > 0 && stepFrom(point, problem, problem.linear);
    // The amplitude of a term that has all but vanished may overflow.
    const projection = best && best.parameters.every(Number.isFinite) && best;
    this.parameters = projection ? projection.parameters : point.parameters;
    this.squares = projection ? point.rest + projection.left : point.squares;
  }

  get step(): Step {
    return (this.#step ??= stepFrom(this.point, this.problem, this.problem.order));
  }

  get residual(): number {
    return Math.sqrt(this.squares);
  }

  /** How far rounding moves the model's values: that of each parameter does, and that of the result. */
  get rounding(): number {
    const { parameters, norms } = this.point;
    const { size } = this.problem;
    let sum = size;
    for (let j = 0; j < norms.length; j++) sum += Math.abs(parameters[j]) * norms[j];
    return Math.min(ROUNDOFF * sum, MAX_NOISE * size || Infinity);
  }

  /** How large a step may be and mean nothing. An error in J turns its span, and so takes in some of r. */
  get noise(): number {
    const { free, triangle } = this.step;
    let pivot = 1;
    for (let j = 0, k = free.length; j < k; j++) pivot = Math.min(pivot, triangle[j * (k + 2)]);
    return this.rounding + Math.min(this.problem.precision / pivot, MAX_TURN) * this.residual;
  }

  /** The least fall in the sum of squares that is surely one. */
  get resolution(): number {
    const error = 4 * this.rounding + 64 * ROUNDOFF * this.residual;
    return error * (2 * this.residual + error);
  }

  /** Whether this is surely a better fit than another. */
  beats(other: Iterate): boolean {
    return this.squares < other.squares - other.resolution;
  }

  /** Whether the projection moved far. The derivatives in the other parameters are then out of date. */
  get stale(): boolean {
    const { parameters, point, squares } = this;
    if (!(point.squares - squares > this.resolution)) return false;
    // A baseline near zero changes by a large share of itself at every step, and matters to no derivative.
    const least = point.norms.includes(0) ? 0 : this.residual;
    for (const j of this.problem.linear) {
      const change = Math.abs(parameters[j] - point.parameters[j]);
      if (change > 0.3 * Math.abs(parameters[j]) && change * point.norms[j] > least) return true;
    }
    return false;
  }
}

/** The iterate at some parameters. It is null if the model is not finite there. */
export function* iterateAt(
  parameters: readonly number[],
  problem: Problem,
): Search<Iterate | null> {
  const point = parameters.every(Number.isFinite) ? yield parameters : null;
  return point && new Iterate(point, problem);
}

/** The same iterate, with derivatives that are up to date. */
export function* refreshed(iterate: Iterate, problem: Problem): Search<Iterate> {
  // From far enough away, one projection leaves more rounding than there is residual.
  for (let tries = 0; tries < 24 && iterate.stale; tries++) {
    const again = yield* iterateAt(iterate.parameters, problem);
    if (!again || !(again.point.squares < iterate.point.squares)) break;
    iterate = again;
  }
  return iterate;
}
