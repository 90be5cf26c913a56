// The option `standardErrors`.

import { checkInteger, checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import { Clusters } from "../data/clusters.js";
import { readKeyColumns } from "../data/keys.js";
import type { Strategy } from "../solvers/linear/reduction.js";
import type { Estimator } from "../solvers/linear/standard-errors.js";
import type { By } from "./grouping.js";
import type { Arguments } from "./options.js";

export type StandardErrors =
  | "classical"
  | "known"
  | "hc0"
  | "hc1"
  | "hc2"
  | "hc3"
  // In an object that is held in a variable, those have the type string.
  | (string & {})
  /** One or two columns of labels, or the names of columns of x, which then are not predictors. */
  | { readonly cluster: By; readonly lags?: undefined }
  /** Newey and West's, for errors that are correlated up to so many observations apart. */
  | { readonly lags: number; readonly cluster?: undefined };

const NAMED = ["classical", "known", "hc0", "hc1", "hc2", "hc3"];

/** @internal Undefined for the classical one. Clusters get their names once they are read. */
export function readEstimator({
  standardErrors: given = "classical",
  ridge = 0,
}: Record<string, unknown>): Estimator | undefined {
  if (given === "classical") return undefined;
  if (given !== "known" && ridge !== 0)
    throw new RangeError('under ridge, standardErrors must be "classical" or "known"');
  if (NAMED.includes(given as string)) return { kind: given as "known" };
  const { cluster, lags } =
    typeof given === "object"
      ? checkOptions("standardErrors", given, ["cluster", "lags"])
      : ({} as Record<string, unknown>);
  if ((cluster === undefined) === (lags === undefined)) {
    throw new RangeError(
      `standardErrors must be one of ${NAMED.map(show).join(", ")}, { cluster } or { lags }, got ${show(given)}`,
    );
  }
  return lags === undefined
    ? { kind: "cluster", names: [] }
    : { kind: "lags", lags: checkInteger("lags", lags, 0) };
}

const clusterOf = ({ standardErrors }: Record<string, unknown>): unknown =>
  (standardErrors as { cluster: unknown }).cluster;

/** @internal The arguments with the codes of any clusters as the batch's extras, and without the columns of x that held them. */
export function withClusters(options: Record<string, unknown>, given: Arguments): Arguments {
  const { strategy, batch } = given;
  if (strategy.estimator?.kind !== "cluster") return given;
  const { columns, x } = readKeyColumns("cluster", clusterOf(options), batch.x);
  if (columns.length > 2)
    throw new RangeError(`cluster must have 1 or 2 columns, got ${columns.length}`);
  const names = columns.map(({ table, col }) => table.names?.[col] ?? "");
  return {
    ...given,
    strategy: { ...strategy, estimator: { kind: "cluster", names } },
    batch: { ...batch, x, extras: new Clusters(columns) },
  };
}

/** @internal A stream's clusters are columns of each batch's x. */
export function withStreamedClusters(
  options: Record<string, unknown>,
  strategy: Strategy,
): Strategy {
  if (strategy.estimator?.kind !== "cluster") return strategy;
  const names = [clusterOf(options)].flat() as string[];
  if ([1, 2].includes(names.length) && names.every((name) => typeof name === "string"))
    return { ...strategy, estimator: { kind: "cluster", names } };
  throw new TypeError(
    `in a stream, cluster must name 1 or 2 columns of each batch's x, got ${show(clusterOf(options))}`,
  );
}

/** @internal Refuses what rows that are seen only once cannot give. */
export function checkOnePass({ estimator, penalty }: Strategy, halfLife: number | null): void {
  if (penalty?.description.lambda === "cv") {
    throw new TypeError(
      `${penalty.name}("cv") needs fit(), or fitStream() with a function. Where rows are read only once, give λ as a number.`,
    );
  }
  // The score would count the rows that have been forgotten.
  if (penalty?.description.lambda === "gcv" && halfLife !== null)
    throw new RangeError("under a halfLife, roughness() must be given its λ");
  if (estimator && halfLife !== null)
    throw new RangeError('under a halfLife, standardErrors must be "classical"');
  if (estimator && estimator.kind !== "known") {
    throw new RangeError(
      'standardErrors other than "classical" and "known" need to read the data again, which only fit(), or fitStream() with a function, can do',
    );
  }
}
