import { show } from "../../../core/errors.js";
import { scopedSteps } from "../../../core/workspace.js";
import type { Design } from "../../../design/design.js";
import type { Task } from "../../../passes/pass.js";
import { type Access, reduce } from "../../linear/reduce.js";
import type { Reduction, Strategy } from "../../linear/reduction.js";
import type { Solution } from "../../linear/solution.js";
import { solve } from "../../linear/solve.js";
import { withErrors } from "../../linear/standard-errors.js";
import type { Glm } from "../../reweighted/glm.js";
import { Penalty, type PenaltyDescription } from "../penalty.js";
import { augment, withPenalty, withResiduals } from "./conclude.js";
import { fitFamily } from "./family.js";
import { roughnessMatrices } from "./matrices.js";
import { chooseWeights, gcv, givenWeights } from "./selection.js";
import { bandShape, Smoother } from "./smoother.js";

/** @internal */
export type RoughnessDescription = Extract<PenaltyDescription, { name: "roughness" }>;

class Roughness extends Penalty {
  readonly name = "roughness";

  constructor(readonly description: RoughnessDescription) {
    super();
  }

  *fit(design: Design, rows: number, strategy: Strategy, access?: Access): Task<Solution> {
    checkSupported(design, strategy);
    return yield* this.solve(yield* reduce(design, rows, strategy, access), strategy);
  }

  *solve(reduction: Reduction, strategy: Strategy): Task<Solution> {
    const { preconditioner } = reduction;
    const { lambda } = this.description;
    checkSupported(preconditioner.design, strategy);
    const matrices = roughnessMatrices(preconditioner, bandShape(preconditioner.design));
    const smoother = new Smoother(reduction, matrices, strategy);
    const weights =
      lambda === "gcv" ? chooseWeights(smoother, gcv(smoother)) : givenWeights(smoother, lambda);
    const trial = smoother.trial(weights);
    const augmented = yield* solve(...augment(smoother, weights, strategy), false);
    const solution = withPenalty(augmented, smoother, weights, trial, this.description);
    return yield* scopedSteps(
      withErrors(withResiduals(solution, smoother, trial), strategy.estimator),
    );
  }

  fitFamily(family: Glm, design: Design, rows: number, strategy: Strategy): Task<Solution> {
    checkSupported(design, strategy);
    return fitFamily(this.description, family, design, rows, strategy);
  }
}

function checkSupported({ coupling, specification }: Design, strategy: Strategy): void {
  const conflict =
    (specification.metric && "metric") ||
    (specification.basis.kind === "vector" && "a vector basis") ||
    (coupling.kind !== "separate" && "weightBlocks or covariances") ||
    (strategy.refine === true && "refine: true") ||
    (strategy.bounds && "bounds") ||
    (strategy.constraints && "constraints");
  if (conflict) throw new TypeError(`roughness() cannot be combined with ${conflict}`);
}

/**
 * The penalty λ∫f″² on every spline of a model, in the units of its predictor. Other terms are not penalised.
 *
 * @param lambda One λ for all the predictors that have splines, or a list with one for each. By default
 * each is chosen by generalised cross-validation.
 *
 * @example
 * fit("accel ~ bs(times, df = 40)", crash, { penalty: roughness() });
 */
export function roughness(lambda: number | ArrayLike<number> | "gcv" = "gcv"): Penalty {
  const isWeight = (own: unknown): boolean => typeof own === "number" && own >= 0 && own < Infinity;
  const list =
    Array.isArray(lambda) || ArrayBuffer.isView(lambda)
      ? Array.from<number>(lambda as number[])
      : null;
  if (!(list ? list.length > 0 && list.every(isWeight) : lambda === "gcv" || isWeight(lambda)))
    throw new RangeError(
      `roughness() takes a finite λ of at least 0, a list of them, or "gcv", got ${show(lambda)}`,
    );
  return new Roughness({ name: "roughness", lambda: list ?? (lambda as number | "gcv") });
}
