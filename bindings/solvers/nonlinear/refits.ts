// A curve for a loss to fit, by least squares again and again on rows that it reweights.

import type { Design } from "../../design/design.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { ask, type Task } from "../../passes/pass.js";
import { statisticsPass } from "../../passes/statistics.js";
import type { Solution } from "../linear/solution.js";
import { aboutMedians } from "../reweighted/medians.js";
import { Attempts, type Found, type Plan, withOrigin } from "./attempts.js";
import { named } from "./failure.js";
import { guessesFor } from "./guesses.js";
import { Objective } from "./objective.js";
import type { Failure } from "./point.js";
import { CurveSolution } from "./report.js";
import { Rows } from "./rows.js";
import { draw, type Sample } from "./sample.js";
import { checkEnough } from "./solve.js";

/** A loss is handed this, and so imports nothing of the nonlinear solver. */
export class Refits {
  /** The plan for each fit by least squares. */
  private readonly plain: Plan;
  private readonly objective: Objective;
  private readonly attempts: Attempts;
  private iterations = 0;
  private halt?: Error;

  private constructor(
    readonly rows: Rows,
    /** With the outputs about their medians. */
    readonly statistics: DataStatistics,
    private readonly sample: Sample,
    private readonly plan: Plan,
  ) {
    this.plain = { ...plan, onIteration: undefined, solver: undefined };
    this.objective = new Objective(rows);
    this.attempts = new Attempts(this.objective, this.plain, () => sample);
  }

  static *of(design: Design, n: number, plan: Plan): Task<Refits> {
    const { state, counts } = yield* ask(statisticsPass, null);
    checkEnough(counts, plan);
    const statistics = yield* aboutMedians(design, n, state, false);
    const rows = new Rows(design, counts, statistics.outputs);
    return new Refits(rows, statistics, yield* draw(design, n), plan);
  }

  guesses(subsets: number): number[][] {
    const guesses = guessesFor(this.rows.design, this.plain, this.sample, subsets);
    return guesses.map((own) => this.clamped(own));
  }

  clamped(parameters: readonly number[]): number[] {
    const { lower, upper } = this.plan;
    return parameters.map((own, k) => Math.min(Math.max(own, lower[k]), upper[k]));
  }

  /** @param exponents The powers of two by which each column of J is divided. */
  tangent(parameters: readonly number[], exponents: readonly number[]): Preconditioner {
    const { rows, objective } = this;
    return rows.preconditioner(objective.place(parameters), [...exponents, rows.yExponent]);
  }

  /** @param earlier The minimum under weights that were much the same. */
  minimise(start: readonly number[], earlier?: Found): Task<Found | Failure> {
    const { attempts, plan } = this;
    return attempts.from(start, withOrigin(plan, start), plan.linear, earlier?.free.length);
  }

  /** Each refit is one of the caller's iterations. Once those have ended, it throws every time. */
  count(parameters: readonly number[]): void {
    const { maxIterations, onIteration } = this.plan;
    if (++this.iterations > maxIterations)
      this.halt ??= this.explain({ reason: "exhausted", parameters });
    if (this.halt) throw this.halt;
    const verdict = onIteration?.({
      iteration: this.iterations,
      parameters: named(this.rows.design, parameters),
      residualSumOfSquares: NaN,
    });
    if (verdict === false) throw (this.halt = this.explain({ reason: "stopped", parameters }));
  }

  explain(failure: Failure): Error {
    return this.attempts.explain(failure);
  }

  /** A minimum, with the covariance that the present weights give it. */
  *report(found: Found): Task<Solution> {
    const again = yield* this.attempts.refactored(found);
    return new CurveSolution(this.rows, again, this.objective.place(found.parameters)).complete();
  }
}
