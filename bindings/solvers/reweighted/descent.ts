// The minimum for a fixed scale, without curvatures. If the loss is not convex, Newton's step could leave for another
// valley, but least squares with the weights ω = ψ/t always descends. An extrapolation of such steps is kept if it
// does too.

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

/** @param isEnough Given the length of the first step, and what may be left after the latest. */
export function* descend(
  { newton, rules }: Estimation,
  estimate: Float64Array,
  [scale, k]: readonly [scale: number, k: number],
  isEnough: (length: number, left: number) => boolean,
): Task<Descent> {
  const from = (own: Float64Array): Task<Step | null> =>
    newton.step(newton.stage(own, rules.descent, [scale, k]));
  const anderson = new Anderson();
  let step = yield* from(estimate);
  const first = step?.length ?? 0;
  for (let steps = 0, shortest = Infinity; step && steps < MAX_STEPS; steps++) {
    newton.iterations++;
    const { stage, next, length, noise, sums, reduction }: Step = step;
    // The noise may be that of a few remote rows, and so the steps go on for as long as they shrink.
    if (isEnough(first, SLOWEST * length) || (length <= noise && length >= shortest / 2))
      return { step, error: Math.max(length <= noise ? 0 : SLOWEST * length, noise) };
    shortest = Math.min(shortest, length);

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
