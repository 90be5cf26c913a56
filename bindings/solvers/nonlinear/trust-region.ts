// Levenberg and Marquardt's method in Moré's form, on the parameters that projection leaves.

import { Iterate, iterateAt, refreshed } from "./iterate.js";
import { type Problem, type Search, zeros } from "./point.js";
import { distance, type Step, stepWithin } from "./step.js";

/** Of the gain that the linear model promised: the least that is accepted, and what is poor and good. */
const [LEAST, POOR, GOOD] = [1e-4, 0.25, 0.75];

/** So many rejections shrink the region past the last digit of any step. */
const MAX_TRIES = 60;

/** The length of a correction, as a share of its step. */
const CORRECTION = 0.1;

/** A parameter whose effect shrinks more than this in one step is running off to where it has none. */
export const EVAPORATION = 1e-3;

export class TrustRegion {
  /** D: the largest norm that each column has had, and zero for the linear parameters, which go undamped. */
  private readonly scales: number[];
  private radius = 0;

  constructor(private readonly problem: Problem) {
    this.scales = zeros(problem.lower.length);
  }

  /** An iterate that is surely better, or null if the region shrinks to nothing. */
  *improve(iterate: Iterate): Search<Iterate | null> {
    const { problem, scales } = this;
    const { point } = iterate;
    for (let k = problem.linear.length; k < problem.order.length; k++) {
      const j = problem.order[k];
      scales[j] = Math.max(scales[j], point.norms[j]);
    }
    this.radius ||= distance(point.parameters, zeros(scales.length), scales) || iterate.residual;

    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const step = this.stepFrom(iterate, this.radius);
      const length = distance(step.parameters, point.parameters, scales);
      const promised = iterate.squares - (point.rest + step.left);
      if (!(promised > iterate.resolution)) {
        // Derivatives that are out of date may hide the way down.
        const again =
          iterate.squares < point.squares - iterate.resolution &&
          (yield* iterateAt(iterate.parameters, problem));
        this.radius = 0;
        return again && again.point.squares < point.squares - iterate.resolution ? again : null;
      }
      const gainOf = (trial: Iterate | null): number =>
        trial && !this.evaporates(iterate, trial)
          ? (iterate.squares - trial.squares) / promised
          : -Infinity;

      let trial = yield* iterateAt(step.parameters, problem);
      if (trial && gainOf(trial) < GOOD)
        trial = yield* this.corrected(trial, length, iterate.squares - POOR * promised);
      if (trial && gainOf(trial) > LEAST) trial = yield* refreshed(trial, problem);
      const gain = gainOf(trial);
      if (gain < POOR) this.radius = Math.min(length, this.radius) * (gain > -1 ? 0.5 : 0.25);
      else if (gain > GOOD) this.radius = Math.max(this.radius, 2 * length);
      if (gain > LEAST) return trial;
    }
    this.radius = 0;
    return null;
  }

  private stepFrom({ point, step }: Iterate, radius: number): Step {
    const inside = distance(step.parameters, point.parameters, this.scales) <= 1.1 * radius;
    return inside ? step : stepWithin(point, this.problem, this.scales, radius, step);
  }

  /**
   * A straight step leaves a curved valley, and a short one from there leads back to its floor. That follows the
   * geodesic to second order, as acceleration does, but needs no second derivative.
   */
  private *corrected(trial: Iterate, length: number, wanted: number): Search<Iterate> {
    const step = this.stepFrom(trial, CORRECTION * length);
    if (!(trial.point.rest + step.left < Math.min(wanted, 0.9 * trial.squares))) return trial;
    const second = yield* iterateAt(step.parameters, this.problem);
    return second && second.squares < trial.squares ? second : trial;
  }

  private evaporates(from: Iterate, to: Iterate): boolean {
    const { order, linear } = this.problem;
    if (to.squares < EVAPORATION ** 2 * from.squares || to.stale) return false;
    for (let k = linear.length; k < order.length; k++) {
      const j = order[k];
      if (to.point.norms[j] < EVAPORATION * from.point.norms[j] && !isBounded(to, this.problem))
        return true;
    }
    return false;
  }
}

/** A bound may leave another parameter without effect, as an amplitude of zero does. */
function isBounded({ parameters }: Iterate, { order, lower, upper }: Problem): boolean {
  return order.some((j) => parameters[j] === lower[j] || parameters[j] === upper[j]);
}
