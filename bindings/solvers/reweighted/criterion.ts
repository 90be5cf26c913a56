import type { Design } from "../../design/design.js";
import type { Task } from "../../passes/pass.js";
import type { Strategy } from "../linear/reduction.js";
import type { Solution } from "../linear/report.js";
import type { Refits } from "../nonlinear/refits.js";

/** The name of the function that made a criterion, and its argument. It is also the stored form. */
export type CriterionDescription = Readonly<
  | { name: "huber"; k: number }
  | { name: "quantile"; tau: number }
  | { name: "bisquare" | "absolute" | "minimax" }
  | { name: "binomial" | "poisson" | "gamma"; link: string }
>;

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

  /** @internal The whole of a fit to rows that can be read as often as needed. */
  abstract solve(design: Design, rows: number, strategy: Strategy): Task<Solution>;

  /** @internal The same for a nonlinear model, if it can fit one. */
  solveCurve?(curve: Refits, rows: number, strategy: Strategy): Task<Solution>;
}

export type Loss = Criterion<"loss">;
export type Family = Criterion<"family">;
