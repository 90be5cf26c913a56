// Generalised linear models.

import { largestMagnitude } from "../../core/arrays.js";
import { scalingExponent } from "../../core/numbers.js";
import { scopedSteps } from "../../core/workspace.js";
import type { Design } from "../../design/design.js";
import { define } from "../../design/formula/define.js";
import { makeAffineMap } from "../../design/preconditioning/affine-map.js";
import type { Task } from "../../passes/pass.js";
import type { Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import { withErrors } from "../linear/standard-errors.js";
import { conclude } from "./conclude.js";
import { Criterion, type CriterionDescription, type Measures } from "./criterion.js";
import { Link } from "./families/link.js";
import { firstStep } from "./first-step.js";
import { type FamilyDefinition, Likelihood } from "./likelihood.js";
import { Newton, type Scheme, type Step } from "./newton.js";
import { nullDeviance } from "./null-deviance.js";
import { prepare, type Prepared, rescaled } from "./prepare.js";
import { checkSeparation, checkTermsKept } from "./separation.js";
import { onSample, reweighted, sampleOf } from "./stages.js";

/** In standard errors: what may be left of any coefficient's error, and where a fit to a sample may stop. */
const [TOLERANCE, ROUGH] = [1e-10, 1];

/** How far, on a typical row, the weights of the reported covariance may be from those at the maximum. */
const DRIFT = 1e-8;

/** Newton's steps shrink far faster than this, unless some coefficient is on its way to infinity. */
const SLOW = 0.3;

export class Glm extends Criterion<"family"> {
  readonly option = "family";
  /** @internal */
  readonly description: CriterionDescription;
  /** @internal */
  override readonly dispersed: boolean;
  private readonly likelihoods: Likelihood[] = [];
  private compiledLink?: Link;

  /** @internal */
  constructor(readonly definition: FamilyDefinition) {
    super();
    this.description = definition.description;
    this.dispersed = definition.dispersed;
  }

  /** @internal */
  override get link(): Link {
    return (this.compiledLink ??= new Link(this.definition.exactLink, this.definition.formulas));
  }

  /** @internal */
  override measures({ preconditioner }: Solution): Measures {
    const offset = !!preconditioner.design.specification.frame?.formula.offset;
    const { distance, share, rounding, weight, pearson } = define(this.likelihood(offset).row, {
      distance: "abs(y - mean) * sqrt(w)",
      share: "w * deviance",
      rounding: "1e-13 * w * (1 + abs(score * eta) + curvature * unit^2)",
      weight: "w * information",
      // Unlike y less the mean, the score keeps its digits where the mean is near 1.
      pearson: `sqrt(w / information) * score * sign(${this.definition.exactLink.slope})`,
    });
    return { distance, share, rounding, weight, pearson };
  }

  /** @internal Its rules are compiled once. */
  likelihood(offset: boolean): Likelihood {
    return (this.likelihoods[Number(offset)] ??= new Likelihood(this.definition, offset));
  }

  /** @internal */
  *solve(design: Design, rows: number, strategy: Strategy): Task<Solution> {
    if (strategy.penalty) return yield* strategy.penalty.fitFamily(this, design, rows, strategy);
    const likelihood = this.likelihood(strategy.offset === true);
    const prepared = yield* prepare(design, rows, strategy);
    const newton = new Newton(scaledFor(likelihood, prepared), strategy);

    const start = yield* pilot(newton, likelihood, rows);
    newton.iterations = 0;
    const last = yield* maximise(newton, likelihood, start);

    const solution = yield* concludeMaximum(newton, likelihood, last, strategy);
    if (!strategy.estimator) return solution;
    const stage = newton.stage(last.next, likelihood.fisher);
    return withOwnTests(
      yield* scopedSteps(reweighted(stage, withErrors(solution, strategy.estimator))),
    );
  }
}

/**
 * The maximum on a sample, and then one step on a larger one. That leaves a third of the error, which the steps on
 * all rows then square twice: it saves one of four.
 */
function* pilot(newton: Newton, likelihood: Likelihood, rows: number): Task<Float64Array | null> {
  const [small, large] = [1, 8].map((times) =>
    sampleOf(rows, newton.preconditioner.design.unknowns, times),
  );
  const isWhole = (step: Step | null): step is Step => step?.reduction.rank.aliased.length === 0;
  const rough = small && (yield* onSample(small, maximise(newton, likelihood, null, ROUGH)));
  if (!isWhole(rough)) return null;
  const stage = newton.stage(rough.next, likelihood.newton);
  const nearer = large && (yield* onSample(large, newton.step(stage)));
  if (!isWhole(nearer)) return rough.next;
  const { norms } = nearer.reduction.rank;
  const ones = norms[newton.preconditioner.constantOf(0)] ?? 1;
  const sizes = norms.map((own) => own / ones);
  return (travelOf(nearer, sizes) < 1 ? nearer : rough).next;
}

/** With the scales of η and of the working weights, in place of those of y and of the caller's. */
export function scaledFor(likelihood: Likelihood, prepared: Prepared): Prepared {
  const [{ mean, mass }] = prepared.statistics.outputs;
  const { unit, weight } = likelihood.typical(mean);
  const outputs = [makeAffineMap(scalingExponent(unit), 0)];
  const exponent = scalingExponent(mass * Math.sqrt(weight));
  return { ...prepared, preconditioner: rescaled(prepared.preconditioner, outputs, exponent) };
}

/** The solution at the last step, with the classical standard errors. */
export function* concludeMaximum(
  newton: Newton,
  likelihood: Likelihood,
  last: Step,
  strategy: Strategy,
): Task<Solution> {
  const { definition } = likelihood;
  const { counts, rank, preconditioner } = last.reduction;
  const totals = likelihood.totalsOf(last);
  const freedom = counts.dimensions - (preconditioner.design.unknowns - rank.aliased.length);
  const known = !definition.dispersed || strategy.estimator?.kind === "known";
  const dispersion = known ? 1 : freedom > 0 ? totals.pearson / freedom : NaN;
  return yield* conclude(last.reduction, strategy, {
    figures: {
      iterations: newton.iterations,
      deviance: totals.deviance,
      nullDeviance: yield* nullDeviance(newton, likelihood, totals, counts),
      dispersion,
      logLikelihood: definition.logLikelihood(totals, counts.weightSum),
    },
    noise: Math.sqrt(dispersion),
    normal: known,
    error: Math.max(last.noise, Math.min(last.length, TOLERANCE * Math.sqrt(dispersion || 1))),
  });
}

/** Where the classical tests are by the normal distribution, so are those of a sandwich. */
export function withOwnTests(solution: Solution): Solution {
  const { errors, scatter } = solution;
  return errors && scatter?.degreesOfFreedom === Infinity
    ? { ...solution, errors: { ...errors, degreesOfFreedom: Infinity } }
    : solution;
}

/** @param check What shows that there is no maximum, for a penalty that leaves some directions free. */
export function* maximise(
  newton: Newton,
  likelihood: Likelihood,
  start: Float64Array | null = null,
  tolerance = TOLERANCE,
  check?: typeof checkSeparation,
): Task<Step> {
  const { canonical, dispersed } = likelihood.definition;
  const first = yield* firstStep(newton, likelihood, start);
  // The working weights still add up to about 1, so these are the sizes of the columns.
  const { norms: sizes } = first.reduction.rank;
  let [slow, alarmed] = [0, false];
  const scheme: Scheme = {
    after([step, previous]) {
      const { length, noise, reduction, stage } = step;
      const { dimensions: n } = reduction.counts;
      const totals = likelihood.totalsOf(step);
      // For a known dispersion, the lesser of a standard error and a unit of η, so that tiny counts get all their digits.
      const sigma = Math.min(Math.sqrt(totals.pearson / n), dispersed ? Infinity : 1);
      // Each step squares the error of the last, unless it was Fisher's.
      const rate = previous ? Math.min(length / previous.length, 1) || 1 : 1;
      const isFinal = likelihood.isFinal(stage.rule);
      const left = isFinal && !canonical ? length : 4 * rate * rate * length;
      const steady = DRIFT * sigma * Math.sqrt(n);
      if (tolerance === ROUGH && length <= ROUGH * sigma && rate < SLOW) return null;
      if (isFinal && (length <= noise || (left <= tolerance * sigma && length <= steady)))
        return null;
      const near =
        left <= Math.max(canonical ? 4 * steady : tolerance * sigma, noise) || length <= noise;
      return { rule: near ? likelihood.final(totals) : likelihood.newton };
    },
    *watch([step, previous], isLast) {
      // A penalty on every term gives separated data a finite estimate.
      if (step.penalty !== undefined && !check) return;
      const [now, before] = [step, previous].map((own) => own && travelOf(own, sizes));
      slow = now > SLOW * before && now > 1e-3 ? slow + 1 : 0;
      const isEnd = isLast && (alarmed || now > 1e-3) && tolerance < ROUGH;
      if (!isEnd && slow % 5 !== 4) return;
      alarmed = true;
      yield* (check ?? checkSeparation)(newton, likelihood, step, sizes);
      if (isEnd && !check) checkTermsKept(first, step);
    },
  };
  return yield* newton.minimise(first, scheme);
}

/**
 * How far a step moves η through any one column. Unlike its length, that does not fade with the weights. An indicator
 * of a few rows has a small norm, but moves them by its whole coefficient.
 */
function travelOf({ next, stage, length }: Step, sizes: ArrayLike<number>): number {
  if (length === Infinity) return NaN;
  const moves = next.map((own, k) => (own - stage.estimate[k]) * Math.max(sizes[k] ?? 1, 1));
  return largestMagnitude(moves);
}
