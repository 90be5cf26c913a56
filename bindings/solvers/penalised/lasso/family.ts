// The elastic net on a family's deviance, by proximal Newton steps.

import { PROMISE, UPDATE_ERROR } from "../../../core/error-model.js";
import { NumericalError } from "../../../core/errors.js";
import { norm, timesPowerOfTwo } from "../../../core/numbers.js";
import { scoped } from "../../../core/workspace.js";
import { define } from "../../../design/formula/define.js";
import { holdOutPass, sumsAlongPass } from "../../../passes/held-out.js";
import { ask, staged, type Task } from "../../../passes/pass.js";
import type { Reduction, Strategy } from "../../linear/reduction.js";
import type { Solution } from "../../linear/solution.js";
import { restated } from "../../reweighted/conclude.js";
import { maximise, scaledFor } from "../../reweighted/glm.js";
import type { Likelihood } from "../../reweighted/likelihood.js";
import type { Step } from "../../reweighted/newton.js";
import { nullDeviance } from "../../reweighted/null-deviance.js";
import type { Prepared } from "../../reweighted/prepare.js";
import { PenalisedNewton, type Proximal } from "../newton.js";
import type { PenaltyPath } from "../penalty.js";
import { type FoldScores, lambdasFrom, pathOf, select, type SelectionRule } from "./path.js";
import { LassoProblem, type Model, type Scaling } from "./problem.js";
import { misfit, report, totalSquares } from "./report.js";
import { type Partition, type Rows, rowsOf } from "./rows.js";

/** In standard errors, the last step to each point of a path. What it leaves is about its square. */
const LAST_STEP = 1e-4;

/** The penalised likelihood of some rows, for any λ. Each of Newton's steps starts from the terms of the last. */
export class PenalisedLikelihood implements Proximal {
  private readonly newton: PenalisedNewton;
  private readonly model: Model;
  private readonly scaling: Scaling;
  private lambda = Infinity;
  private beta: Float64Array | null = null;
  /** The rows of the last step. */
  private rows!: Rows;

  /** @param plain The rows under the caller's weights. */
  constructor(
    private readonly likelihood: Likelihood,
    private readonly prepared: Prepared,
    private readonly strategy: Strategy,
    private readonly plainModel: Model,
    plain: Rows,
  ) {
    this.newton = new PenalisedNewton(scaledFor(likelihood, prepared), strategy);
    this.newton.proximal = this;
    this.model = { ...plainModel, preconditioner: this.newton.preconditioner };
    const { scaling, eliminated } = scoped(() => new LassoProblem(plainModel, plain));
    this.scaling = scaling;
    const [{ mean, deviation }] = prepared.statistics.outputs;
    if (eliminated && deviation === 0 && !Number.isFinite(likelihood.linkOf(mean))) {
      throw new NumericalError(
        `there is no finite estimate, because every y is ${mean} and the intercept has no penalty`,
      );
    }
  }

  valueAt(estimate: Float64Array): number {
    return this.withProblem((problem) => problem.penaltyAt(this.lambda, estimate));
  }

  minimise(reduction: Reduction): Pick<Step, "next" | "length" | "noise"> {
    const { outputs, weightExponent } = this.model.preconditioner;
    this.rows = rowsOf(reduction);
    return this.withMinimum((problem) => {
      const next = problem.working();
      const columns = this.rows.columns();
      columns.view(next.length).fill(0);
      const step = next.map((own, k) => own - (reduction.guess as Float64Array)[k]);
      const { size, factor } = problem.solver;
      const level = problem.eliminated && next[this.model.preconditioner.constantOf(0)];
      // That of the step without a penalty would be far too large, where the terms are nearly dependent.
      const rounding =
        UPDATE_ERROR * (size / factor.leastPivot() + Math.abs(level) * problem.eliminated);
      const [length, noise] = [misfit(columns, step), rounding].map((own) =>
        timesPowerOfTwo(own, outputs[0].exponent + weightExponent),
      );
      return { next, length, noise };
    });
  }

  *solveAt(lambda: number, start: Float64Array | null = null): Task<Solution> {
    const { newton, likelihood, strategy } = this;
    this.lambda = lambda;
    newton.iterations = 0;
    const last = yield* maximise(newton, likelihood, start);
    const { counts, method } = last.reduction;
    const linear = this.withMinimum((own) => report(own, { rows: this.rows, counts, method }));
    const { definition } = likelihood;
    const totals = likelihood.totalsOf(last);
    const figures = {
      iterations: newton.iterations,
      deviance: totals.deviance,
      nullDeviance: yield* nullDeviance(newton, likelihood, totals, counts),
      dispersion: definition.dispersed ? totals.pearson / (linear.degreesOfFreedom || NaN) : 1,
      logLikelihood: definition.logLikelihood(totals, counts.weightSum),
    };
    const conclusion = { figures, noise: NaN, normal: !definition.dispersed, error: last.noise };
    return { ...restated(linear, strategy, conclusion), errorEstimate: linear.errorEstimate };
  }

  /** Returns the working coefficients at the chosen λ too. */
  *crossValidated(
    { folds, counts }: Partition,
    rule: SelectionRule,
  ): Task<{ lambda: number; path: PenaltyPath; start: Float64Array }> {
    const { likelihood, prepared, strategy, plainModel } = this;
    const { preconditioner } = this.model;
    const first = yield* maximise(this.newton, likelihood);
    const largest = this.withProblem((problem) => problem.largestLambda());
    const lambdas = lambdasFrom(largest, counts.observations, preconditioner.design.unknowns - 1);
    const coefficients: Float64Array[] = [];
    const estimates = yield* this.follow(lambdas, first, () =>
      coefficients.push(this.withMinimum((problem) => problem.coefficients())),
    );

    const sums = [define(likelihood.row, { share: "w * deviance" }).share];
    const scored: FoldScores[] = [];
    for (const [fold, { training, heldOut }] of folds.entries()) {
      const own = new PenalisedLikelihood(likelihood, prepared, strategy, plainModel, training);
      const held = { folds: folds.length, fold, before: 0 };
      const along = yield* staged(holdOutPass, held, own.followWithout(fold, training, lambdas));
      const scoring = { ...held, reference: preconditioner, estimates: along, rule: { sums } };
      const { state } = yield* ask(sumsAlongPass, scoring);
      // A fit that gives some held-out row no valid mean is as bad as can be.
      const scores = state.map((sum) => (Number.isNaN(sum) ? Infinity : sum / heldOut.weight));
      scored.push({ scores, weight: heldOut.weight });
    }
    const path = pathOf(lambdas, coefficients, scored);
    const chosen = select(path, rule);
    return { lambda: lambdas[chosen], path, start: estimates[chosen] };
  }

  /** The working coefficients at each λ. The last pass for one also gives the first step for the next. */
  private *follow(lambdas: Float64Array, from?: Step, visit?: () => void): Task<Float64Array[]> {
    const { newton, likelihood } = this;
    let last = from ?? (yield* maximise(newton, likelihood));
    const estimates: Float64Array[] = [];
    for (const lambda of lambdas) {
      this.lambda = lambda;
      const penalty = this.valueAt(last.stage.estimate);
      last = yield* newton.minimise(
        { ...last, ...this.minimise(last.reduction), penalty },
        { after: ([step]) => (this.isLast(step) ? null : { rule: likelihood.newton }) },
      );
      estimates.push(last.next);
      visit?.();
    }
    return estimates;
  }

  /** The same for the training rows of a fold, which may have lost all that gave y a finite estimate. */
  private *followWithout(
    fold: number,
    training: Rows,
    lambdas: Float64Array,
  ): Task<Float64Array[]> {
    try {
      return yield* this.follow(lambdas);
    } catch (error) {
      if (!(error instanceof NumericalError && this.hasConstantResponse(training))) throw error;
      throw new NumericalError(
        `without fold ${fold} every y is the same, and there is no finite estimate. Give λ as a number.`,
      );
    }
  }

  private hasConstantResponse(rows: Rows): boolean {
    return scoped(() => {
      const columns = rows.columns();
      const size = norm(columns.view(columns.count - 1));
      const squares = totalSquares(columns, this.plainModel.preconditioner.constantOf(0));
      return Math.sqrt(squares) <= PROMISE * size;
    });
  }

  private isLast(step: Step): boolean {
    const { pearson } = this.likelihood.totalsOf(step);
    const sigma = Math.min(Math.sqrt(pearson / step.reduction.counts.dimensions), 1);
    return step.length <= Math.max(LAST_STEP * sigma, step.noise);
  }

  private withProblem<T>(work: (problem: LassoProblem) => T): T {
    return scoped(() => work(new LassoProblem(this.model, this.rows, this.scaling)));
  }

  private withMinimum<T>(work: (problem: LassoProblem) => T): T {
    return this.withProblem((problem) => {
      if (this.beta && this.lambda < Infinity) problem.solver.startFrom(this.beta);
      problem.minimise(this.lambda);
      this.beta = problem.solver.beta;
      return work(problem);
    });
  }
}
