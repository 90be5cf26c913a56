// Analyses of variance.

import { count, list, show } from "../core/errors.js";
import { tabulate, timesPowerOfTwo } from "../core/numbers.js";
import { INTERCEPT } from "../design/bases/terms.js";
import { SumsOfSquares } from "../design/sums-of-squares.js";
import {
  checkSharedFactor,
  hasConstraints,
  isCurve,
  isPenalised,
  type Solution,
} from "../solvers/linear/solution.js";
import { estimatorOf, freedomOf, isSandwich, noiseOf } from "./combinations.js";
import { fTail } from "./distributions.js";
import { runsOf } from "./runs.js";
import { sequentialSquares } from "./sequential.js";
import { asStatistic, type Statistic } from "./statistic.js";
import { align, freedom, number, printable, printing, probability, stars } from "./text.js";

/** The arrays of sums and tests have an entry for each row of the table, or are k×q and row-major for separate outputs. */
export interface Anova<S extends Statistic = Statistic> {
  readonly terms: string[];
  readonly degreesOfFreedom: Float64Array;
  readonly sumsOfSquares: Float64Array;
  /** NaN under robust or clustered standard errors, with which a ratio of mean squares has no F distribution. */
  readonly fValues: Float64Array;
  readonly pValues: Float64Array;
  readonly residualDegreesOfFreedom: number;
  readonly residualSumOfSquares: S;
  /** Under a loss or a family, where sums of squares are NaN: whether terms are tested by the fall in deviance, or by Wald's statistic. */
  readonly test?: "deviance" | "Wald";
  /** With either, the statistic if the tests are by χ², and `fValues` is NaN. If they are by F, this is NaN. */
  readonly chiSquared?: Float64Array;
  /** The fall in deviance. */
  readonly deviances?: Float64Array;
  readonly residualDeviance?: number;
  toString(): string;
}

interface Row {
  readonly name: string;
  readonly degreesOfFreedom: number;
  /** The root of each sum of squares, which does not overflow when that does. */
  readonly roots: readonly number[];
}

function checkUnpenalised(solution: Solution): void {
  if (isPenalised(solution))
    throw new RangeError(
      `anova() needs a fit without ${solution.penalty ? "a penalty" : "ridge"}, under which sums of squares do not add up`,
    );
}

export function sequentialTable<S extends Statistic>(solution: Solution): Anova<S> {
  return tableOf(solution, sequentialRows(solution));
}

/** Each run of terms after those before it, with its first unknown. The intercept has no row, nor has a run that is wholly aliased. */
export function sequentialRows(solution: Solution): (Row & { readonly first: number })[] {
  const { preconditioner, aliased, unscaledErrors } = solution;
  const { design } = preconditioner;
  checkUnpenalised(solution);
  if (hasConstraints(solution))
    throw new RangeError(
      "under bounds or constraints there is no sequence of terms. Compare two fits: anova(small, large).",
    );
  if (isCurve(solution))
    throw new RangeError(
      "a nonlinear model has no sequence of terms. Compare two: anova(small, large).",
    );
  if (aliased.some((k) => !Number.isNaN(unscaledErrors[k * design.responses])))
    throw new RangeError(
      'anova() needs dependent terms to be dropped. Fit with rankDeficient: "drop".',
    );

  const runs = runsOf(design);
  const copies = design.unknowns / design.terms.length;
  let end = 0;
  const ends = runs.map(({ size }) => (end += size * copies));
  const { exponents } = new SumsOfSquares(preconditioner);
  const rows = sequentialSquares(solution, ends).map((squares, j) => {
    const size = runs[j].size * copies;
    const dropped = aliased.filter((k) => k >= ends[j] - size && k < ends[j]);
    return {
      name: runs[j].name,
      first: ends[j] - size,
      degreesOfFreedom: (size - dropped.length) * design.coupling.members,
      roots: squares.map((sum, k) => timesPowerOfTwo(Math.sqrt(sum), exponents[k])),
    };
  });
  return rows.filter((row, j) => row.degreesOfFreedom > 0 && (j > 0 || row.name !== INTERCEPT));
}

/** What the large model has beyond the small one. It refuses fits that cannot be compared. */
export function addedBy(small: Solution, large: Solution): Omit<Row, "roots"> {
  [small, large].forEach(checkUnpenalised);
  for (const own of [small, large]) checkSharedFactor("anova()", own);
  checkSameRows(small, large);
  const [ignored, used] = [small, large].map(estimatorOf);
  if (ignored !== "classical" && ignored !== used && large.criterion?.option !== "loss") {
    throw new RangeError(
      `anova() tests by the larger fit's standard errors, which are ${show(used)}, but the smaller has ${show(ignored)}`,
    );
  }
  const degreesOfFreedom = small.degreesOfFreedom - large.degreesOfFreedom;
  if (!(degreesOfFreedom > 0)) {
    throw new RangeError(
      `anova() needs the smaller model first, but the first has rank ${small.parameters} and the second ${large.parameters}`,
    );
  }
  const [known, all] = [small, large].map(({ preconditioner: { design } }) => [
    ...runsOf(design).map(({ name }) => name),
    ...(design.specification.absorb ?? []),
  ]);
  const name = all.filter((own) => !known.includes(own)).join(" + ") || "(larger model)";
  return { name, degreesOfFreedom };
}

/** One row, for what the large model explains beyond the small one. */
export function comparisonTable<S extends Statistic>(small: Solution, large: Solution): Anova<S> {
  const added = addedBy(small, large);
  const [before, after] = [small, large].map(residualNorms);
  const roots = before.map((own, k) => {
    if (after[k] > own * (1 + AGREEMENT))
      throw new RangeError("anova() needs nested models, but the larger one fits worse");
    return Math.sqrt(Math.max(own - after[k], 0)) * Math.sqrt(own + after[k]);
  });
  return tableOf(large, [{ ...added, roots }]);
}

/** Statistics of the same rows agree far better than this. */
export const AGREEMENT = 1e-6;

function residualNorms({ residualStandardDeviation, degreesOfFreedom }: Solution): number[] {
  return Array.from(residualStandardDeviation, (s) =>
    degreesOfFreedom > 0 ? s * Math.sqrt(degreesOfFreedom) : 0,
  );
}

/** Fits keep no rows, so this goes by their counts, their weights and the spread of y. */
function checkSameRows(small: Solution, large: Solution): void {
  const refuse = (difference: string): never => {
    throw new RangeError(`anova() needs two fits to the same rows, but ${difference}`);
  };
  const differ = (a: number, b: number, floor = 0): boolean =>
    Math.abs(a - b) > AGREEMENT * (Math.abs(a) + floor);
  const [a, b] = [small, large].map(({ counts }) => counts);
  const [first, second] = [small, large].map(({ preconditioner }) => preconditioner.design);
  if (a.observations !== b.observations)
    refuse(`one has ${count(a.observations, "observation")} and the other ${b.observations}`);
  if (first.outputs !== second.outputs || first.coupling.sums !== second.coupling.sums)
    refuse("their outputs differ in number or in how they are pooled");
  if (differ(a.logDeterminant, b.logDeterminant, 1) || a.weighted !== b.weighted)
    refuse("their weights differ");
  const formulas = [first, second].map(({ specification }) => specification.frame?.formula);
  // An offset is taken from y, and a constant changes what y is measured from. Then, and under a loss, only its name can tell.
  const shifted = formulas.some((own) => own?.offset) || small.constants !== large.constants;
  if (shifted || large.criterion?.option === "loss") {
    const [one, other] = [first, second].map(({ outputNames }) => list(outputNames));
    if (formulas.every(Boolean) && one !== other) refuse(`their y differ: ${one} and ${other}`);
  } else {
    const [one, other] = [small, large].map((own) =>
      own.criterion
        ? [own.figures?.nullDeviance ?? NaN]
        : residualNorms(own).map((norm, k) => norm / Math.sqrt(own.unexplained[k])),
    );
    if (one.some((total, k) => differ(total, other[k]))) refuse("their y differ");
  }
}

function tableOf<S extends Statistic>(solution: Solution, rows: readonly Row[]): Anova<S> {
  const { design } = solution.preconditioner;
  const { sums } = design.coupling;
  const each = (f: (row: Row, sum: number) => number): Float64Array =>
    new Float64Array(rows.length * sums).map((_, at) => f(rows[Math.floor(at / sums)], at % sums));
  const fOf = ({ roots, degreesOfFreedom }: Row, sum: number): number =>
    isSandwich(solution) ? NaN : (roots[sum] / noiseOf(solution, sum)) ** 2 / degreesOfFreedom;
  const table = {
    terms: rows.map(({ name }) => name),
    degreesOfFreedom: Float64Array.from(rows, (row) => row.degreesOfFreedom),
    sumsOfSquares: each(({ roots }, sum) => roots[sum] ** 2),
    fValues: each(fOf),
    pValues: each((row, sum) => fTail(fOf(row, sum), row.degreesOfFreedom, freedomOf(solution))),
    residualDegreesOfFreedom: solution.degreesOfFreedom,
    residualSumOfSquares: asStatistic<S>(design, solution.residualSumOfSquares),
  };
  return printing(table, () => formatTable(table, solution));
}

function formatTable(table: Anova, solution: Solution): string {
  const { outputNames, coupling } = solution.preconditioner.design;
  const start = (name: string, df: number, squares: number): string[] => [
    printable(name),
    freedom(df),
    number(squares),
    number(squares / df),
  ];
  const paragraphs = tabulate(coupling.sums, (sum) => [
    ...(coupling.sums > 1 ? [`Output ${printable(outputNames[sum])}`] : []),
    ...align([
      ["", "Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)", ""],
      ...table.terms.map((name, k) => {
        const at = k * coupling.sums + sum;
        const p = table.pValues[at];
        const sums = start(name, table.degreesOfFreedom[k], table.sumsOfSquares[at]);
        return [...sums, number(table.fValues[at]), probability(p), stars(p)];
      }),
      [
        ...start("Residuals", solution.degreesOfFreedom, solution.residualSumOfSquares[sum]),
        "",
        "",
        "",
      ],
    ]),
  ]);
  if (solution.errors) {
    paragraphs.push([
      isSandwich(solution)
        ? "F needs independent errors of equal variance. To test terms by this fit's standard errors, use contrast()."
        : "The variance is known, so each sum of squares is tested as χ².",
    ]);
  }
  return paragraphs.map((lines) => lines.join("\n")).join("\n\n");
}
