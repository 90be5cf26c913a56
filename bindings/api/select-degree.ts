import { checkChoice, checkInteger } from "../core/checks.js";
import { show } from "../core/errors.js";
import { norm, tabulate } from "../core/numbers.js";
import { WEIGHT_OPTIONS } from "../data/batch.js";
import { checkDegree } from "../design/bases/arguments.js";
import type { Basis, ScalarBasis } from "../design/bases/basis.js";
import { monomialCount, polynomial } from "../design/bases/polynomial.js";
import { Design } from "../design/design.js";
import type { Frame } from "../design/formula/frame.js";
import { adapted } from "../design/preconditioning/preconditioner.js";
import type { Description } from "../design/schema.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import { criteria } from "../inference/criteria.js";
import type { Statistic } from "../inference/statistic.js";
import { truncated } from "../linalg/qr-factor.js";
import { runOn } from "../passes/pass.js";
import { reduce } from "../solvers/linear/reduce.js";
import { finalReduction, type DenseReduction } from "../solvers/linear/reduction.js";
import { solve } from "../solvers/linear/solve.js";
import { translate } from "./formula.js";
import type { Family } from "../solvers/reweighted/criterion.js";
import { checkFitOptions, type FitOptions, pose, readArguments } from "./options.js";
import type { Overloads } from "./overloads.js";
import { Fit } from "./result.js";

const CRITERIA = ["aic", "bic", "gcv", "bicc"] as const;

type Criterion = (typeof CRITERIA)[number];

export interface DegreeOptions extends Omit<
  FitOptions,
  "basis" | "method" | "ridge" | "bounds" | "constraints"
> {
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
  "standardErrors",
];

/** A residual below this share of y is only the rounding of y, which a higher degree must not be paid to fit. */
const ROUNDING = 4 * Number.EPSILON;

/** Scores polynomials of every degree up to the maximum from one factorisation, and fits the best. */
export const selectDegree = ((
  first: unknown,
  second: unknown,
  options: unknown,
): DegreeSelection => {
  // Here a family is one of polynomials, which the other readers of options must not take for a distribution.
  const { family: asked, ...others } = checkFitOptions(options, [...OPTIONS, ...WEIGHT_OPTIONS]);
  const family = checkFamily(asked ?? polynomial);
  const [x, y, given] = translate(first, second, others);
  if (given.frame) checkPlainSum(given.frame as Frame);
  const maxDegree = checkDegree(checkInteger("maxDegree", given.maxDegree, 0));
  const criterion = checkChoice("criterion", given.criterion ?? "bicc", CRITERIA);
  const { design, batch, strategy } = pose(
    readArguments("x", x, y, { ...given, basis: family(maxDegree) }),
  );
  const copies = design.unknowns / design.terms.length;
  const unknownsOf = (degree: number): number =>
    copies * monomialCount(degree, design.sources.length);

  const whole = runOn(
    design,
    batch,
    reduce(design, batch.x.rows, { ...strategy, method: "qr" }),
  ) as DenseReduction;
  const scores = tabulate(maxDegree + 1, (degree) => score(whole, unknownsOf(degree), criterion));
  const degree = scores.indexOf(Math.min(...scores));

  // The working columns of a lower degree are the first of those at hand.
  const chosen = new Design({ ...design.specification, basis: family(degree) }, design.layout);
  const preconditioner = adapted(whole.preconditioner, chosen);
  const reduced = {
    preconditioner,
    factor: truncated(whole.factor, chosen.unknowns),
    counts: whole.counts,
  };
  const solution = runOn(chosen, batch, solve(finalReduction(reduced, strategy), strategy, true));
  return {
    degree,
    fit: Fit.of(solution),
    scores: Float64Array.from(scores, (value) => (criterion === "gcv" ? Math.exp(value) : value)),
  };
}) as Overloads<
  DegreeOptions,
  DegreeSelection<number>,
  DegreeSelection<Float64Array>,
  DegreeSelection
>;

function checkPlainSum({ formula: { basis, labels, predictors, absorbed } }: Frame): void {
  const { bases = [] } = basis.description as { bases?: Description[] };
  const isPlain = (own: Description): boolean =>
    own.name === "on" && own.bases[0].name === "affine";
  if (
    absorbed === 0 &&
    bases.every(isPlain) &&
    [bases.length, predictors.length].every((n) => n === labels.length - 1)
  )
    return;
  throw new RangeError(
    "selectDegree() needs a formula that is a plain sum of numbers, such as y ~ a + log(b)",
  );
}

function checkFamily(family: unknown): (degree: number) => Basis {
  if ((family as Family).option === "family") {
    throw new TypeError(
      "selectDegree() is least squares, and its family is one of polynomials. With a distribution, compare fits by summary().bic.",
    );
  }
  const name: unknown = typeof family === "function" && family(0)?.description?.name;
  if (["polynomial", "chebyshev", "legendre", "orthogonal"].includes(name as string))
    return family as (degree: number) => Basis;
  throw new TypeError(
    `family must be polynomial, chebyshev, legendre or orthogonal, got ${show(family)}`,
  );
}

/** An information criterion summed over the outputs, or the mean of their ln GCV. */
function score(
  { preconditioner, rank, counts }: DenseReduction,
  unknowns: number,
  criterion: Criterion,
): number {
  const { design } = preconditioner;
  const parameters = unknowns - rank.aliased.filter((k) => k < unknowns).length;
  if (parameters >= counts.dimensions) return Infinity;

  const sumsOfSquares = new SumsOfSquares(preconditioner);
  const factor = truncated(rank.factor, unknowns);
  const floors = sumsOfSquares.bound(
    tabulate(design.responses, (v) => {
      const centres = preconditioner
        .offsetsOf(v)
        .map(({ constant, offset }) => offset * rank.norms[constant]);
      return (ROUNDING * norm([rank.norms[design.unknowns + v], ...centres])) ** 2;
    }),
  );
  const sums = sumsOfSquares.squares((a, b) => factor.residualGram(a, b));
  return sums.reduce((total, sum, k) => {
    const logSquares =
      Math.log(Math.max(sum, floors[k])) + 2 * sumsOfSquares.exponents[k] * Math.LN2;
    if (criterion !== "gcv")
      return total + criteria(design, counts, parameters, logSquares)[criterion];
    const n = counts.dimensions * design.coupling.members;
    return (
      total +
      (logSquares - Math.log(n) - 2 * Math.log1p(-parameters / counts.dimensions)) / sums.length
    );
  }, 0);
}
