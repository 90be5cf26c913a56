import type { Expression } from "../../core/expression/expression.js";
import type { Design } from "../../design/design.js";
import type { Task } from "../../passes/pass.js";
import type { Reader } from "../../passes/tiles/reader.js";
import type { Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/solution.js";
import type { Refits } from "../nonlinear/refits.js";
import type { Link } from "./families/link.js";

/** The name of the function that made a criterion, and its argument. It is also the stored form. */
export type CriterionDescription = Readonly<
  | { name: "huber"; k: number }
  | { name: "quantile"; tau: number }
  | { name: "bisquare" | "absolute" | "minimax" }
  | { name: "binomial" | "poisson" | "gamma"; link: string }
>;

/** @internal What a criterion says of a row at a fit's coefficients, in the inputs of a `Rule`. */
export interface Measures {
  /** √(rᵀWr), on the scale of y. */
  readonly distance: Expression;
  /** Its part in the deviance or the objective, and how far rounding may move that. */
  readonly share: Expression;
  readonly rounding: Expression;
  /** Whether the objective is the largest share, and not their sum. */
  readonly largest?: boolean;
  /** What frees the shares of the fit's own scale, so that those of two fits can be compared. */
  readonly unit?: number;
  /** Its final weight. */
  readonly weight?: Expression;
  readonly pearson?: Expression;
  readonly scalars?: readonly number[];
}

/**
 * What is minimised in place of the sum of squares: a loss, or the deviance of a family. It carries its solver,
 * so that a bundle has only those that it imports. It holds no data, and can be reused freely.
 */
export abstract class Criterion<Option extends "loss" | "family" = "loss" | "family"> {
  /** The option that takes it. */
  abstract readonly option: Option;

  /** @internal */
  abstract readonly description: CriterionDescription;

  /** @internal Whether it measures an observation of several outputs by its whitened distance. */
  readonly pools: boolean = false;

  /** @internal Whether its likelihood has a dispersion to estimate. */
  readonly dispersed: boolean = false;

  /** @internal Null unless the terms model a function of the mean. */
  get link(): Link | null {
    return null;
  }

  /** @internal */
  abstract measures(solution: Solution): Measures;

  /** @internal The whole of a fit to rows that can be read as often as needed. */
  abstract solve(design: Design, rows: number, strategy: Strategy): Task<Solution>;

  /** @internal The same for a design with absorbed factors, if it takes them. It allocates. */
  solveAbsorbed?(given: Reader, strategy: Strategy): Solution;

  /** @internal The same for a nonlinear model, if it can fit one. */
  solveCurve?(curve: Refits, rows: number, strategy: Strategy): Task<Solution>;
}

export type Loss = Criterion<"loss">;
export type Family = Criterion<"family">;
