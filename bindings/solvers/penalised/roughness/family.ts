// Deviance + Σ λₖ∫η″². The weights are chosen on the working rows at a maximum, and the two steps alternate.

import { norm, timesPowerOfTwo } from "../../../core/numbers.js";
import type { Design } from "../../../design/design.js";
import type { Task } from "../../../passes/pass.js";
import type { Reduction, Strategy } from "../../linear/reduction.js";
import type { Solution } from "../../linear/solution.js";
import { concludeMaximum, type Glm, maximise, scaledFor } from "../../reweighted/glm.js";
import { Newton, type Step } from "../../reweighted/newton.js";
import { prepare } from "../../reweighted/prepare.js";
import { checkSeparation, type PartialPenalty } from "../../reweighted/separation.js";
import { PenalisedNewton, type Proximal } from "../newton.js";
import { augment, withPenalty } from "./conclude.js";
import { type RoughnessMatrix, roughnessMatrices } from "./matrices.js";
import type { RoughnessDescription } from "./roughness.js";
import { chooseWeights, gcv, givenWeights, ubre } from "./selection.js";
import { bandShape, Smoother, type Weights } from "./smoother.js";

const MAX_ROUNDS = 30;

/** The weights have settled once they would move the degrees of freedom, and the deviance over its dispersion, by less than this. */
const SETTLED = 1e-3;

/** The first weights, over their balance. A smooth start keeps η finite where the classes barely overlap. */
const FIRST = 100;

/** A direction counts as straight if its roughness at the balance is below this share of its size. */
const STRAIGHT = 1e-10;

class Roughening implements Proximal, PartialPenalty {
  /** Of the latest working rows. */
  smoother!: Smoother;
  weights!: Weights;
  /** Of the first working rows, before any lost their weight. */
  private balance!: Weights;

  constructor(
    private readonly matrices: readonly RoughnessMatrix[],
    private readonly lambda: RoughnessDescription["lambda"],
    private readonly strategy: Strategy,
    /** The power of two that takes a working length to the caller's units. */
    private readonly exponent: number,
  ) {}

  minimise(reduction: Reduction): Pick<Step, "next" | "length" | "noise"> {
    const smoother = (this.smoother = new Smoother(reduction, this.matrices, this.strategy));
    this.balance ??= smoother.balance;
    this.weights ??=
      this.lambda === "gcv"
        ? smoother.balance.map((own) => FIRST * own)
        : givenWeights(smoother, this.lambda);
    const { next, length, noise } = smoother.step(this.weights, reduction.guess as Float64Array);
    return {
      next,
      length: timesPowerOfTwo(length, this.exponent),
      noise: timesPowerOfTwo(noise, this.exponent),
    };
  }

  get aliased(): readonly number[] {
    return this.smoother.omitted;
  }

  isFree(direction: Float64Array): boolean {
    const weights = this.balance.map((own, k) => (this.weights[k] > 0 ? own : 0));
    return this.smoother.penaltyAt(weights, direction) <= (STRAIGHT * norm(direction)) ** 2;
  }

  valueAt(estimate: Float64Array): number {
    return timesPowerOfTwo(this.smoother.penaltyAt(this.weights, estimate), 2 * this.exponent - 1);
  }
}

export function* fitFamily(
  description: RoughnessDescription,
  family: Glm,
  design: Design,
  rows: number,
  strategy: Strategy,
): Task<Solution> {
  const { lambda } = description;
  const likelihood = family.likelihood(strategy.offset === true);
  const prepared = scaledFor(likelihood, yield* prepare(design, rows, strategy));
  const { preconditioner } = prepared;
  const exponent = preconditioner.outputs[0].exponent + preconditioner.weightExponent;
  const matrices = roughnessMatrices(preconditioner, bandShape(design));
  const proximal = new Roughening(matrices, lambda, strategy, exponent);
  const newton = new PenalisedNewton(prepared, strategy);
  newton.proximal = proximal;
  const known = !family.dispersed || strategy.estimator?.kind === "known";
  const unit = timesPowerOfTwo(1, -2 * exponent);

  // Straight lines and the other terms can separate the rows, as they would without a penalty.
  const unpenalised = new Newton(prepared, strategy);
  const maximum = (start?: Float64Array): Task<Step> =>
    maximise(newton, likelihood, start, undefined, (_, own, step, norms) =>
      checkSeparation(unpenalised, own, step, norms, proximal),
    );

  let last = yield* maximum();
  for (let round = 0; lambda === "gcv" && round < MAX_ROUNDS; round++) {
    const { smoother, weights } = proximal;
    const now = smoother.trial(weights);
    const deviance = likelihood.totalsOf(last).deviance * unit;
    const score = known ? ubre(unit) : gcv(smoother, deviance - now.squares[0]);
    // The first choice is made on rows that may be far from the last, so the second scans again.
    const chosen = chooseWeights(smoother, score, round > 1 ? weights : undefined);
    const next = smoother.trial(chosen);
    const variance = known ? unit : deviance / smoother.data.counts.dimensions;
    const change = Math.abs(next.squares[0] - now.squares[0]) / variance || 0;
    if (Math.max(Math.abs(next.trace - now.trace), change) < SETTLED) break;
    proximal.weights = chosen;
    last = yield* maximum(last.next);
  }

  const { smoother, weights } = proximal;
  const [reduction, plain] = augment(smoother, weights, strategy);
  // The null model has nothing to penalise.
  newton.proximal = null;
  const augmented = yield* concludeMaximum(newton, likelihood, { ...last, reduction }, plain);
  const solution = withPenalty(augmented, smoother, weights, smoother.trial(weights), description);
  if (known) return solution;
  const { degreesOfFreedom, unscaledErrors, figures } = solution;
  const dispersion =
    degreesOfFreedom > 0 ? likelihood.totalsOf(last).pearson / degreesOfFreedom : NaN;
  const noise = Math.sqrt(dispersion);
  return {
    ...solution,
    standardErrors: unscaledErrors.map((own) => own * noise),
    figures: { ...figures, dispersion },
    scatter: { noise, degreesOfFreedom },
  };
}
