// Iteratively reweighted least squares. With a loss's curvature as the weight and its slope over that as the
// residual, the linear fit to the working rows is Newton's step.

import { count, NumericalError } from "../../core/errors.js";
import { timesPowerOfTwo } from "../../core/numbers.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { needsFactor } from "../../design/preconditioning/working-basis.js";
import type { Method } from "../../linalg/factor.js";
import { makeFactor } from "../../linalg/make-factor.js";
import { factorPass } from "../../passes/factor.js";
import type { Task } from "../../passes/pass.js";
import type { Reweighting, Rule } from "../../passes/reweighting.js";
import { predictErrors, termSize } from "../linear/accuracy.js";
import { isEasy } from "../linear/reduce.js";
import {
  checkObserved,
  type DenseReduction,
  estimates,
  type FactorSolution,
  isDense,
  type Reduction,
  type SparseReduction,
  type Strategy,
  tryReduction,
} from "../linear/reduction.js";
import { gatherStatistics } from "../linear/sampling.js";
import { type Prepared, rescaled } from "./prepare.js";
import { askReweighted, reweighted } from "./stages.js";

/** One pass at an estimate. Lengths are those of weighted fitted values, in the caller's units. */
export interface Step {
  readonly stage: Reweighting;
  /** The rule's. The first is what is minimised. */
  readonly sums: Float64Array;
  readonly reduction: Reduction;
  /** Where the step leads, in the reduction's working columns. */
  readonly next: Float64Array;
  readonly length: number;
  /** The length of a step that is only rounding error. */
  readonly noise: number;
  /** What any penalty adds to the first sum. */
  readonly penalty?: number;
}

/** What tells one minimisation from another. */
export interface Scheme {
  /** The rule and the scalars for the pass after some steps, the latest first. Null once they have converged. */
  after(steps: readonly Step[]): Pick<Reweighting, "rule" | "scalars"> | null;
  /** Judges a trial whose objective cannot be told from that of the step before it. */
  overshoots?(step: Step, trial: Step): boolean;
  /** It sees each step, and may ask for passes to show that there is no minimum. */
  watch?(steps: readonly Step[], isLast: boolean): Task<void>;
}

const MAX_STEPS = 200;
const MAX_HALVINGS = 60;

/** Past this condition number, the columns are centred again under the working weights. */
const RECENTRE = 1e5;

export class Newton {
  preconditioner: Preconditioner;
  /** The passes so far that led to a step. */
  iterations = 0;
  private method: Method = "cholesky";
  private recentrings = 0;

  constructor(
    readonly prepared: Prepared,
    protected readonly strategy: Strategy,
  ) {
    this.preconditioner = prepared.preconditioner;
  }

  stage(estimate: Float64Array, rule: Rule, scalars?: readonly number[]): Reweighting {
    return { reference: this.preconditioner, estimate, rule, scalars };
  }

  /** Null if the working rows are not finite. */
  step(stage: Reweighting): Task<Step | null> {
    return this.factored(stage);
  }

  private *factored(stage: Reweighting): Task<Step | null> {
    const { preconditioner, strategy } = this;
    const { design, outputs } = preconditioner;
    // With the estimate's fit taken from the response, what Cholesky's method rounds is only the step.
    const guess = stage.reference === preconditioner ? stage.estimate : null;
    const method = strategy.method === "qr" ? "qr" : this.method;
    const { state, counts } = yield* askReweighted(stage, factorPass, {
      preconditioner,
      guess,
      method,
    });
    checkObserved(counts);
    const [sums, data] = state;
    const factor = makeFactor(method, design.shape, data as Float64Array);
    if (!factor.isFinite() || Number.isNaN(sums[0])) return null;
    const reduction = tryReduction(
      { preconditioner, factor, counts },
      strategy.rankTolerance,
      guess,
    );
    const easy =
      typeof reduction !== "number" &&
      isEasy(reduction) &&
      reduction.rank.aliased.every((k) => reduction.rank.norms[k] === 0);
    this.method = easy ? "cholesky" : "qr";
    if (typeof reduction === "number" || (method === "cholesky" && !easy))
      return yield* this.factored(stage);

    const [solved] = estimates(reduction);
    const length = lengthOf(reduction, solved.correction);
    const centre =
      Math.abs(outputs[0].offset) * (reduction.rank.norms[preconditioner.constantOf(0)] ?? 0);
    const sizes = measureStep(reduction, solved, length, centre);
    return {
      stage,
      sums,
      reduction,
      next: solved.x,
      ...sizes,
      length: guess ? sizes.length : Infinity,
    };
  }

  /**
   * Rows that have lost their weight may have pulled the centres of the columns far from the rest. Returns the same
   * step in columns that suit those, unless these will do.
   */
  protected *recentred(step: Step): Task<Step> {
    const { preconditioner: old, prepared } = this;
    const { design } = old;
    const { condition, aliased } = step.reduction.rank;
    if (
      !(condition > RECENTRE || aliased.length > 0) ||
      this.recentrings > 8 ||
      old.equations.some(needsFactor)
    )
      return step;
    const weighted = yield* reweighted(step.stage, gatherStatistics());
    // Domains and knots stay those of all the rows.
    const inputs = prepared.statistics.inputs.map((all, e) =>
      all.map((own, k) => ({
        ...weighted.inputs[e][k],
        min: own.min,
        max: own.max,
        sample: own.sample,
      })),
    );
    const chosen = Preconditioner.choose(design, { ...prepared.statistics, inputs });
    this.preconditioner = rescaled(chosen, old.outputs, old.weightExponent);
    const again = yield* this.step(step.stage);
    const gained =
      again &&
      (again.reduction.rank.aliased.length < aliased.length ||
        again.reduction.rank.condition < condition / 100);
    this.recentrings += gained ? 1 : Infinity;
    if (!gained) this.preconditioner = old;
    return gained ? again : step;
  }

  /** From a first step to the last, halving any that makes things worse. */
  *minimise(first: Step, scheme: Scheme): Task<Step> {
    for (let steps = [first], taken = 1; ; taken++) {
      this.iterations++;
      const [plain] = steps;
      let step = (steps[0] = yield* this.recentred(plain));
      const plan = scheme.after(steps);
      if (scheme.watch) yield* scheme.watch(steps, !plan || taken === MAX_STEPS);
      if (!plan) return step;
      if (taken === MAX_STEPS) throw noConvergence(count(MAX_STEPS, "iteration"));

      const { estimate: from, reference } = step.stage;
      let trial: Step | null = null;
      for (let share = 1, halvings = 0; !trial; share /= 2) {
        if (++halvings > MAX_HALVINGS) throw noConvergence("any fraction of its last step");
        const to =
          share < 1 ? step.next.map((own, k) => from[k] + share * (own - from[k])) : step.next;
        trial = yield* this.step(this.stage(to, plan.rule, plan.scalars));
        // Near the minimum the objective changes only in its rounding, and then the next step tells,
        // unless the objective has risen by all its size.
        const fall = trial ? objectiveOf(step) - objectiveOf(trial) : NaN;
        const rounding = 1e-12 * Math.abs(step.sums[0]);
        const better: boolean =
          trial !== null &&
          (fall > rounding ||
            (trial.length <= Math.max(step.length / 2, 4 * trial.noise) &&
              -fall <= Math.abs(step.sums[0]) + 1) ||
            (objectiveOf(trial) <= objectiveOf(step) + rounding &&
              !scheme.overshoots?.(step, trial)));
        if (!better) trial = null;
        // A step can be halved only in the columns of its start.
        if (!better && step !== plain)
          [this.preconditioner, step, steps[0]] = [reference, plain, plain];
      }
      steps = [trial, ...steps.slice(0, 3)];
    }
  }
}

const objectiveOf = ({ sums, penalty = 0 }: Step): number => sums[0] + penalty;

/** dᵀAᵀWr at a step's estimate: how fast the objective falls along d. */
function pullAlong({ reduction }: Step, d: Float64Array): number {
  const m = d.length;
  const { factor } = reduction as DenseReduction | SparseReduction;
  if (!isDense(reduction)) return d.reduce((sum, own, k) => sum + own * factor.entry(k, m), 0);
  let sum = 0;
  for (let i = 0; i < m; i++)
    for (let k = i; k < m; k++) sum += factor.entry(i, m) * factor.entry(i, k) * d[k];
  return sum;
}

/**
 * Whether a trial lies well past the lowest point on its line. At a tiny scale the outliers' loss hides that of a rare
 * level, whose steps would then cycle unchecked. Their slopes are bounded, and hide nothing.
 */
export function overshoots(step: Step, trial: Step): boolean {
  if (!step.reduction.guess || step.reduction.preconditioner !== trial.reduction.preconditioner)
    return false;
  const d = trial.stage.estimate.map((own, k) => own - step.stage.estimate[k]);
  const pull = pullAlong(step, d);
  return pull > 0 && pullAlong(trial, d) < -pull / 8;
}

/**
 * A step's length and its noise, taken from the working units to the caller's.
 *
 * @param beside The length of the part of the fitted values that x leaves out: a centre, or absorbed effects.
 */
export function measureStep(
  reduction: Reduction,
  { x, correction, residual }: FactorSolution,
  length: number,
  beside: number,
): Pick<Step, "length" | "noise"> {
  const { outputs, weightExponent } = reduction.preconditioner;
  const size = termSize(reduction, correction, Math.hypot(length, residual));
  const { fitted: noise } = predictErrors(
    reduction,
    size,
    termSize(reduction, x, beside),
    residual,
  );
  const power = outputs[0].exponent + weightExponent;
  return { length: timesPowerOfTwo(length, power), noise: timesPowerOfTwo(noise, power) };
}

/** ‖Rδ‖ for the step δ of a reduction, without a subtraction. */
export function lengthOf(reduction: Reduction, correction: Float64Array): number {
  const m = correction.length;
  if (isDense(reduction)) return reduction.rank.factor.columnNorms()[m];
  const { factor } = reduction as SparseReduction;
  return Math.sqrt(Math.abs(correction.reduce((sum, own, k) => sum + own * factor.entry(k, m), 0)));
}

export function noConvergence(within: string): NumericalError {
  return new NumericalError(
    `the fit does not converge in ${within}. Check for terms that few rows determine, and for extreme values of x.`,
  );
}
