// The minimum of a loss that is not convex, for a fixed scale. Newton's step could leave for another valley, but
// least squares with the weights ω = ψ/t always descends. An extrapolation of such steps is kept if it does too.

import { count } from "../../core/errors.js";
import type { Task } from "../../passes/pass.js";
import { Anderson } from "./anderson.js";
import { noConvergence, type Step } from "./newton.js";
import type { Estimation } from "./robust.js";

const MAX_STEPS = 1000;

/** Under normal errors a step goes a third of the way or more. This allows for one that goes far less. */
const SLOWEST = 32;

/** Where a descent ended: its last step, and how far the weighted fitted values may then be from the minimum. */
export interface Descent {
  readonly step: Step;
  readonly error: number;
}

/** @param tolerance Of the weighted fitted values, in the caller's units. */
export function* descend(
  { newton, rules }: Estimation,
  estimate: Float64Array,
  [scale, k]: readonly [scale: number, k: number],
  tolerance: number,
): Task<Descent> {
  const from = (own: Float64Array): Task<Step | null> =>
    newton.step(newton.stage(own, rules.descent, [scale, k]));
  const anderson = new Anderson();
  let step = yield* from(estimate);
  for (let steps = 0; step && steps < MAX_STEPS; steps++) {
    newton.iterations++;
    const { stage, next, length, noise, sums, reduction }: Step = step;
    if (SLOWEST * length <= tolerance || length <= noise)
      return { step, error: Math.max(Math.min(SLOWEST * length, tolerance), noise) };

    const leap = anderson.next(stage.estimate, next, reduction.rank.norms);
    step = yield* from(leap);
    // Near the minimum the objective changes only in its rounding, and then the next step tells.
    const rounding = 1e-13 * sums[0] + (noise * Math.sqrt(sums[0])) / scale;
    const gain = step ? sums[0] - step.sums[0] : NaN;
    if (leap === next || gain > rounding || (gain >= -rounding && (step as Step).length < length))
      continue;
    anderson.forget();
    step = yield* from(next);
  }
  throw noConvergence(step ? count(MAX_STEPS, "iteration") : "a step that overflows");
}
