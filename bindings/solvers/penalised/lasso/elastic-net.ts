// `lasso` and `elasticNet`.

import { checkChoice, checkInteger, checkOptions } from "../../../core/checks.js";
import { show } from "../../../core/errors.js";
import { checkDenseTerms } from "../../../core/limits.js";
import type { Design } from "../../../design/design.js";
import type { Preconditioner } from "../../../design/preconditioning/preconditioner.js";
import type { Method } from "../../../linalg/factor.js";
import type { Task } from "../../../passes/pass.js";
import { readBounds } from "../../constrained/bounds.js";
import { type Access, reduce } from "../../linear/reduce.js";
import { finalPreconditioner, type Reduction, type Strategy } from "../../linear/reduction.js";
import type { Figures, Solution } from "../../linear/solution.js";
import type { Glm } from "../../reweighted/glm.js";
import { prepare } from "../../reweighted/prepare.js";
import { Penalty, type PenaltyDescription } from "../penalty.js";
import { PenalisedLikelihood } from "./family.js";
import type { SelectionRule } from "./path.js";
import type { Model } from "./problem.js";
import { areFew, partition, rowsOf } from "./rows.js";
import { crossValidated, solveAt } from "./squares.js";

export interface LassoOptions {
  /** Whether the penalty applies to the coefficients of columns scaled to unit variance. It does by default. */
  readonly standardize?: boolean;
  /** For `"cv"`, how many folds there are. 10 by default. */
  readonly folds?: number;
  /** For `"cv"`: the λ with the least score, as by default, or the largest within a standard error of that. */
  readonly rule?: SelectionRule;
}

export interface ElasticNetOptions extends LassoOptions {
  /** The lasso's share of the penalty, from 0 for ridge to 1. */
  readonly mix: number;
}

const OPTIONS = ["standardize", "folds", "rule"];

/** Adds λ‖b‖₁ to RSS/(2Σw), where b is the standardised coefficients without the intercept. `"cv"` chooses λ by cross-validation. */
export function lasso(lambda: number | "cv", options?: LassoOptions): Penalty {
  const given = checkOptions("lasso()'s options", options, OPTIONS);
  return new ElasticNet("lasso", lambda, { ...given, mix: 1 });
}

/** The same with λ(mix·‖b‖₁ + (1 − mix)·‖b‖²/2). */
export function elasticNet(lambda: number | "cv", options: ElasticNetOptions): Penalty {
  const given = checkOptions("elasticNet()'s options", options, ["mix", ...OPTIONS]);
  return new ElasticNet("elasticNet", lambda, given);
}

class ElasticNet extends Penalty {
  readonly description: Extract<PenaltyDescription, { name: "elasticNet" }>;
  /** 1 unless λ is to be chosen. */
  private readonly folds: number;
  private readonly rule: SelectionRule;
  private readonly standardize: boolean;

  constructor(
    readonly name: "lasso" | "elasticNet",
    lambda: unknown,
    options: Record<string, unknown>,
  ) {
    super();
    const { mix, standardize = true, folds = 10, rule = "min" } = options;
    if (lambda !== "cv" && (typeof lambda !== "number" || !(lambda >= 0 && lambda < Infinity))) {
      throw new RangeError(
        `the λ of ${name}() must be a finite number of at least 0, or "cv", got ${show(lambda)}`,
      );
    }
    if (typeof mix !== "number" || !(mix >= 0 && mix <= 1))
      throw new RangeError(`mix must be a number from 0 to 1, such as 0.5, got ${show(mix)}`);
    const idle = ["folds", "rule"].find((key) => lambda !== "cv" && options[key] !== undefined);
    if (idle) throw new TypeError(`${idle} applies only to ${name}("cv"), but λ is ${lambda}`);
    this.standardize = checkChoice("standardize", standardize, [true, false]);
    this.folds = lambda === "cv" ? checkInteger("folds", folds, 2) : 1;
    this.rule = checkChoice("rule", rule, ["min", "1se"] as const);
    const choice = lambda === "cv" && { folds: this.folds, rule: this.rule };
    this.description = {
      name: "elasticNet",
      lambda,
      mix,
      standardize: this.standardize,
      ...choice,
    };
  }

  *fit(design: Design, rows: number, strategy: Strategy, access?: Access): Task<Solution> {
    this.check(design, strategy);
    if (this.folds === 1 && !areFew(rows, design.unknowns))
      return yield* this.solve(yield* reduce(design, rows, strategy, access), strategy, true);
    const { preconditioner } = yield* prepare(design, rows, strategy);
    // Where rows must be parsed, a failed attempt would cost more than Cholesky's method saves.
    const first = strategy.method === "qr" || access?.sampling === false ? "qr" : "cholesky";
    return yield* this.read(this.modelOf(preconditioner, strategy), rows, first);
  }

  *solve(reduction: Reduction, strategy: Strategy, readable: boolean): Task<Solution> {
    const { counts, method } = reduction;
    const { lambda } = this.description;
    this.check(reduction.preconditioner.design, strategy);
    const model = this.modelOf(finalPreconditioner(reduction), strategy);
    if (lambda !== "cv") {
      const solution = solveAt(model, { rows: rowsOf(reduction), counts, method }, lambda);
      return this.labelled(solution, { lambda });
    }
    if (readable) return yield* this.read(model, counts.observations, "qr");
    throw new TypeError(
      `${this.name}("cv") must divide the rows into folds, but here they have been summed. ` +
        "Give λ as a number, or use fit(), or fitStream() with a source that can be read again.",
    );
  }

  *fitFamily(family: Glm, design: Design, rows: number, strategy: Strategy): Task<Solution> {
    this.check(design, strategy);
    const prepared = yield* prepare(design, rows, strategy);
    const model = this.modelOf(prepared.preconditioner, strategy);
    const parts = yield* partition(prepared.preconditioner, rows, this.folds);
    const likelihood = family.likelihood(strategy.offset === true);
    const penalised = new PenalisedLikelihood(likelihood, prepared, strategy, model, parts.rows);
    const { lambda } = this.description;
    if (lambda !== "cv") return this.labelled(yield* penalised.solveAt(lambda), { lambda });
    const { start, ...choice } = yield* penalised.crossValidated(parts, this.rule);
    return this.labelled(yield* penalised.solveAt(choice.lambda, start), choice);
  }

  /** The fit from one more reading of the rows. */
  private *read(model: Model, rows: number, first: Method): Task<Solution> {
    const parts = yield* partition(model.preconditioner, rows, this.folds, first);
    const { lambda } = this.description;
    const choice = lambda === "cv" ? crossValidated(model, parts, this.rule) : { lambda };
    return this.labelled(solveAt(model, parts, choice.lambda), choice);
  }

  private check({ outputs, unknowns, coupling, specification }: Design, strategy: Strategy): void {
    checkDenseTerms(unknowns);
    if (outputs > 1)
      throw new TypeError(
        `${this.name}() takes one output, but y has ${outputs}. Fit each in turn.`,
      );
    const conflict =
      ((coupling.kind === "stacked" || specification.metric) &&
        "a vector basis, metric, weightBlocks or covariances") ||
      (strategy.refine === true && "refine: true") ||
      (strategy.rankDeficient === "error" && 'rankDeficient "error"');
    if (conflict) throw new TypeError(`${this.name}() cannot be combined with ${conflict}`);
  }

  private modelOf(preconditioner: Preconditioner, { bounds }: Strategy): Model {
    const box = readBounds(bounds, preconditioner.design.terms);
    return { preconditioner, box, mix: this.description.mix, standardize: this.standardize };
  }

  private labelled(solution: Solution, figures: Figures): Solution {
    return { ...solution, penalty: this.description, figures: { ...solution.figures, ...figures } };
  }
}
