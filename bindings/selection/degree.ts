import type { Basis, ScalarBasis } from "../basis/basis.js";
import { checkDegree } from "../basis/arguments.js";
import { monomialCount, polynomial } from "../basis/polynomial.js";
import { checkChoice, checkInteger } from "../checks.js";
import type { Column, Data, Matrix, Predictors } from "../data/types.js";
import { show } from "../errors.js";

import { householder } from "../fold/folds.js";
import { Model } from "../model/model.js";
import { norm, tabulate } from "../numbers.js";
import {
  checkFitOptions,
  type FitOptions,
  type Pooling,
  pose,
  readArguments,
  type Separate,
  WEIGHT_OPTIONS,
} from "../options.js";
import { Fit, type Statistic } from "../result/fit.js";
import { Pool } from "../model/pool.js";
import { reduce } from "../solve/reduce.js";
import { finalReduction, type Reduction } from "../solve/reduction.js";
import { solve } from "../solve/solve.js";
import { run } from "../passes/pass.js";
import { criteria, membersOf } from "../statistics/criteria.js";
import { frameFor } from "../storage/model.js";
import { Reader } from "../tiles/reader.js";
import { scoped } from "../wasm/workspace.js";

const CRITERIA = ["aic", "bic", "gcv", "bicc"] as const;

type Criterion = (typeof CRITERIA)[number];

export interface DegreeOptions extends Omit<FitOptions, "basis" | "method" | "ridge"> {
  readonly maxDegree: number;
  /** `"bicc"` by default: BIC corrected for small samples, where the others favour a curve through every point. */
  readonly criterion?: Criterion;
  /** The basis of the fit that is returned: `polynomial` by default, `chebyshev`, `legendre` or `orthogonal`. */
  readonly family?: (degree: number) => ScalarBasis;
}

export interface DegreeSelection<S extends Statistic = Statistic> {
  readonly degree: number;
  readonly fit: Fit<S>;
  /** The criterion for each degree from 0. Lower is better. It is infinite where no degree of freedom is left. */
  readonly scores: Float64Array;
}

const OPTIONS = [
  "maxDegree",
  "criterion",
  "family",
  "metric",
  "missing",
  "refine",
  "rankDeficient",
  "rankTolerance",
];

/** A residual below this share of y is only the rounding of y, which a higher degree must not be paid to fit. */
const ROUNDING = 4 * Number.EPSILON;

/** Scores polynomials of every degree up to the maximum from one factorisation, and fits the best. */
export function selectDegree(
  x: Predictors,
  y: Column,
  options: DegreeOptions,
): DegreeSelection<number>;
export function selectDegree(
  x: Predictors,
  y: Data,
  options: DegreeOptions & Pooling,
): DegreeSelection<number>;
export function selectDegree(
  x: Predictors,
  y: Matrix,
  options: DegreeOptions & Separate,
): DegreeSelection<Float64Array>;
export function selectDegree(x: Predictors, y: Data, options: DegreeOptions): DegreeSelection;
export function selectDegree(x: Predictors, y: Data, options: DegreeOptions): DegreeSelection {
  const given = checkFitOptions(options, [...OPTIONS, ...WEIGHT_OPTIONS]);
  const maxDegree = checkDegree(checkInteger("maxDegree", given.maxDegree, 0));
  const criterion = checkChoice("criterion", given.criterion ?? "bicc", CRITERIA);
  const family = checkFamily(given.family ?? polynomial);
  const { model, batch, strategy } = pose(
    readArguments("x", x, y, { ...given, basis: family(maxDegree) }),
  );
  const copies = model.unknowns / model.terms.length;
  const unknownsOf = (degree: number): number =>
    copies * monomialCount(degree, model.sources.length);

  const whole = scoped(() =>
    run(reduce(model, batch.x.rows, { ...strategy, method: "qr" }), new Reader(model, batch)),
  );
  const scores = tabulate(maxDegree + 1, (degree) => score(whole, unknownsOf(degree), criterion));
  const degree = scores.indexOf(Math.min(...scores));

  // The working columns of a lower degree are the first of those at hand.
  const chosen = new Model({ ...model.specification, basis: family(degree) }, model.layout);
  const frame = frameFor(chosen, whole.frame);
  const folded = {
    fold: householder,
    frame,
    triangle: whole.triangle.truncated(chosen.unknowns),
    census: whole.census,
  };
  const solution = scoped(() =>
    run(solve(finalReduction(folded, strategy), strategy, true), new Reader(chosen, batch)),
  );
  return {
    degree,
    fit: Fit.of(solution),
    scores: Float64Array.from(scores, (value) => (criterion === "gcv" ? Math.exp(value) : value)),
  };
}

function checkFamily(family: unknown): (degree: number) => Basis {
  const name: unknown = typeof family === "function" && family(0)?.description?.name;
  if (["polynomial", "chebyshev", "legendre", "orthogonal"].includes(name as string))
    return family as (degree: number) => Basis;
  throw new TypeError(
    `family must be polynomial, chebyshev, legendre or orthogonal, got ${show(family)}`,
  );
}

/** An information criterion summed over the outputs, or the mean of their ln GCV. */
function score(
  { frame, factor, census }: Reduction,
  unknowns: number,
  criterion: Criterion,
): number {
  const { model } = frame;
  const rank = unknowns - factor.aliased.filter((k) => k < unknowns).length;
  if (rank >= census.dimensions) return Infinity;

  const pool = new Pool(frame);
  const triangle = factor.triangle.truncated(unknowns);
  const floors = pool.bound(
    tabulate(model.responses, (v) => {
      const centres = frame
        .offsetsOf(v)
        .map(({ constant, offset }) => offset * factor.norms[constant]);
      return (ROUNDING * norm([factor.norms[model.unknowns + v], ...centres])) ** 2;
    }),
  );
  const sums = pool.squares((a, b) => triangle.corner(a, b));
  return sums.reduce((total, sum, k) => {
    const logSquares = Math.log(Math.max(sum, floors[k])) + 2 * pool.exponents[k] * Math.LN2;
    if (criterion !== "gcv") return total + criteria(model, census, rank, logSquares)[criterion];
    const n = census.dimensions * membersOf(model);
    return (
      total + (logSquares - Math.log(n) - 2 * Math.log1p(-rank / census.dimensions)) / sums.length
    );
  }, 0);
}
