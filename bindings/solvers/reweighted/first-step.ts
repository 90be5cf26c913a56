// Where the maximisation of a likelihood begins.

import { NumericalError } from "../../core/errors.js";
import type { Task } from "../../passes/pass.js";
import type { Likelihood } from "./likelihood.js";
import type { Newton, Step } from "./newton.js";

/** A start is wild if its working weights, or its Pearson's χ², are this many times those of a constant mean. */
const WILD = 10;

/** The first step from an estimate, or else from each row's own y, as R starts. */
export function* firstStep(
  newton: Newton,
  likelihood: Likelihood,
  start: Float64Array | null,
): Task<Step> {
  const from = (estimate: Float64Array): Task<Step | null> =>
    newton.step(newton.stage(estimate, likelihood.newton));
  const given = start && (yield* from(start));
  if (given && isNear(given, likelihood)) return yield* tempered(newton, likelihood, given);
  const zeros = new Float64Array(newton.preconditioner.design.unknowns);
  const rough = yield* newton.step(
    newton.stage(zeros, likelihood.start, [newton.prepared.statistics.outputs[0].mean]),
  );
  const first = rough && (yield* from(rough.next));
  if (first) return yield* tempered(newton, likelihood, first);
  // That line may leave the link's domain, but a level one does not.
  const level = yield* from(levelOf(newton, likelihood));
  if (level) return level;
  throw new NumericalError(
    "no coefficients were found that give every row a valid mean. Add an intercept, or use another link.",
  );
}

/** The fit to a sample may be absurd on a remote row that the sample missed, and hundreds of steps would mend that. */
function isNear(step: Step, likelihood: Likelihood): boolean {
  const { pearson } = likelihood.totalsOf(step);
  return step.length ** 2 <= WILD * Math.max(pearson, step.reduction.counts.weightSum);
}

/** The estimate that gives every row the mean of y, or zeros if no term is a constant. */
function levelOf({ preconditioner, prepared }: Newton, likelihood: Likelihood): Float64Array {
  const level = new Float64Array(preconditioner.design.unknowns);
  const constant = preconditioner.constantOf(0);
  const [{ mean }] = prepared.statistics.outputs;
  if (constant >= 0) level[constant] = likelihood.linkOf(mean) * preconditioner.outputs[0].scale;
  return level;
}

/**
 * Where the objective grows as exp η, Newton's steps lower η by only 1 each, and a start may put a far row hundreds too
 * high. So a wild start moves halfway to the level one for as long as that helps.
 */
function* tempered(newton: Newton, likelihood: Likelihood, first: Step): Task<Step> {
  const [{ mean }] = newton.prepared.statistics.outputs;
  const usual = likelihood.definition.dispersed ? 1 : likelihood.typical(mean).weight;
  let step = first;
  while (likelihood.totalsOf(step).pearson > WILD * usual * step.reduction.counts.weightSum) {
    const level = levelOf(newton, likelihood);
    const halfway = step.stage.estimate.map((own, k) => (own + (level[k] ?? 0)) / 2);
    const trial = yield* newton.step(newton.stage(halfway, likelihood.newton));
    if (!trial || !(trial.sums[0] < step.sums[0])) break;
    step = trial;
  }
  return step;
}
