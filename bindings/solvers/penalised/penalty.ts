import type { Design } from "../../design/design.js";
import type { Task } from "../../passes/pass.js";
import type { Access } from "../linear/reduce.js";
import type { Reduction, Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import type { Glm } from "../reweighted/glm.js";

/** The name of the function that made a penalty, and its arguments. It is also the stored form. */
export type PenaltyDescription = Readonly<
  | {
      name: "elasticNet";
      lambda: number | "cv";
      mix: number;
      standardize: boolean;
      folds?: number;
      rule?: "min" | "1se";
    }
  | { name: "roughness"; lambda: number | readonly number[] | "gcv" }
>;

/** What cross-validation found at each λ, from the largest down. */
export interface PenaltyPath {
  readonly lambdas: Float64Array;
  /** Those of the fit to all the rows: a row for each λ and a column for each term, row-major. */
  readonly coefficients: Float64Array;
  /** The weighted mean of the held-out rows' squared errors, or with a family of their deviances. */
  readonly scores: Float64Array;
  /** Of the scores, from their spread over the folds. */
  readonly standardErrors: Float64Array;
}

/**
 * What is added to the sum of squares, or to a family's deviance. It carries its solver, so that a bundle has only
 * those that it imports. It holds no data, and can be reused freely.
 */
export abstract class Penalty {
  abstract readonly name: "lasso" | "elasticNet" | "roughness";

  /** @internal */
  abstract readonly description: PenaltyDescription;

  /** @internal The whole of a fit to rows that can be read as often as needed. */
  abstract fit(design: Design, rows: number, strategy: Strategy, access?: Access): Task<Solution>;

  /** @internal From a reduction to the answer. It asks for no pass unless the data are `readable`. */
  abstract solve(reduction: Reduction, strategy: Strategy, readable: boolean): Task<Solution>;

  /** @internal */
  abstract fitFamily(family: Glm, design: Design, rows: number, strategy: Strategy): Task<Solution>;
}
