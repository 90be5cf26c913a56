// The options `loss` and `family`.

import { show } from "../core/errors.js";
import { withOffset } from "../data/batch.js";
import type { Table } from "../data/table.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import { Criterion, type Family, type Loss } from "../solvers/reweighted/criterion.js";
import type { Arguments } from "./options.js";

export interface CriterionOptions {
  /** What to minimise in place of the squares: `huber()`, `bisquare()`, `quantile(τ)`, `absolute()` or `minimax()`. */
  readonly loss?: Loss;
  /** The distribution of y, for a generalised linear model: `binomial()`, `poisson()` or `gamma()`. */
  readonly family?: Family;
}

/** @internal */
export const CRITERION_OPTIONS = ["loss", "family"];

const EXAMPLES = { loss: "huber() or quantile(0.9)", family: "binomial() or poisson()" };

/** @internal Undefined for least squares. */
export function readCriterion(options: Record<string, unknown>): Criterion | undefined {
  const { loss, family, ridge = 0, standardErrors = "classical", method, refine } = options;
  if (loss === undefined && family === undefined) return undefined;
  const [option, given] =
    loss === undefined ? (["family", family] as const) : (["loss", loss] as const);
  if (!(given instanceof Criterion) || given.option !== option)
    throw new TypeError(`${option} must be one such as ${EXAMPLES[option]}, got ${show(given)}`);
  const conflict =
    (family !== undefined && loss !== undefined && "family") ||
    (ridge !== 0 && "ridge") ||
    (method === "cholesky" && 'method "cholesky"') ||
    (refine === true && "refine") ||
    (option === "loss" && standardErrors !== "classical" && "standardErrors, since it has its own");
  if (conflict) throw new TypeError(`${option} cannot be combined with ${conflict}`);
  return given;
}

/** @internal Refuses several outputs, unless they are pooled and the criterion can take them so. */
export function checkOutputs(
  { option, pools, description }: Criterion,
  pooled: boolean,
  outputs: number,
): void {
  if (pooled ? pools : outputs === 1) return;
  const advice = pools
    ? "Fit each by itself, or pool them with a metric."
    : description.name === "binomial"
      ? "Fit the share of successes, with the trials as weights."
      : "Fit each by itself.";
  throw new TypeError(
    `${option} ${description.name}() cannot be combined with several outputs. ${advice}`,
  );
}

/** @internal The arguments, with any offset of a family as the last of the batch's extras. */
export function withCriterion(options: Record<string, unknown>, given: Arguments): Arguments {
  const criterion = readCriterion(options);
  if (!criterion) return given;
  const { specification, batch } = given;
  const pooled = specification.metric || batch.blocks || specification.basis.kind === "vector";
  checkOutputs(criterion, Boolean(pooled), batch.y?.cols ?? 0);
  const offset = options.offset as Table | undefined;
  const strategy: Strategy = { ...given.strategy, criterion, offset: offset !== undefined };
  return {
    specification: { ...specification, stacked: true },
    strategy,
    batch: withOffset(batch, offset),
  };
}
