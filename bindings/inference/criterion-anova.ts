// What stands for an analysis of variance under a loss or a family: an analysis of deviance, or Wald's tests.

import { list } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import { isCurve, type Solution } from "../solvers/linear/solution.js";
import { addedBy, AGREEMENT, type Anova, sequentialRows } from "./anova.js";
import { freedomOf, isSandwich, noiseOf } from "./combinations.js";
import { waldOf } from "./contrast.js";
import { criterionName } from "./criterion-name.js";
import { fTail } from "./distributions.js";
import { asStatistic, type Statistic } from "./statistic.js";
import { align, freedom, number, printable, printing, probability, stars } from "./text.js";

interface Test {
  readonly name: string;
  readonly degreesOfFreedom: number;
  /** On the scale of χ². */
  readonly statistic: number;
  /** The fall in deviance, unless the test is Wald's. */
  readonly deviance?: number;
}

/** A fit keeps no rows to refit. So each run's statistic is Wald's for it and all later runs, less that for the later ones. */
export function sequentialTests<S extends Statistic>(solution: Solution): Anova<S> {
  const rows = sequentialRows(solution);
  const { unknowns } = solution.preconditioner.design;
  const from = (first: number): number =>
    first < unknowns
      ? waldOf(
          solution,
          keptAmong(solution, (k) => k >= first),
        )
      : 0;
  const joint = isSandwich(solution) && [...rows.map(({ first }) => from(first)), 0];
  const tests = rows.map(({ name, degreesOfFreedom, roots }, j) => ({
    name,
    degreesOfFreedom,
    statistic: joint
      ? Math.max(joint[j] - joint[j + 1], 0)
      : (roots[0] / noiseOf(solution, 0)) ** 2,
  }));
  return tableOf(solution, "Wald", tests, "Sequential Wald tests");
}

/** By the deviances where the likelihood is trusted, which under a sandwich it is not. */
export function comparisonTest<S extends Statistic>(small: Solution, large: Solution): Anova<S> {
  const [one, other] = [small, large].map(({ criterion }) => criterionName(criterion));
  if (one !== other)
    throw new RangeError(
      `anova() needs two fits by the same loss or family, but one is by ${one} and the other by ${other}`,
    );
  const added = addedBy(small, large);
  const [before, after] = [small, large].map(({ figures }) => figures?.deviance);
  if (before === undefined || after === undefined || isSandwich(large)) {
    const statistic = waldOf(large, addedUnknowns(small, large));
    return tableOf(large, "Wald", [{ ...added, statistic }], "Wald test of the added terms");
  }
  if (after > before + AGREEMENT * (before + AGREEMENT * large.counts.weightSum))
    throw new RangeError("anova() needs nested models, but the larger one fits worse");
  const deviance = Math.max(before - after, 0);
  const test = { ...added, deviance, statistic: deviance / noiseOf(large, 0) ** 2 };
  return tableOf(large, "deviance", [test], "Analysis of deviance");
}

function keptAmong(solution: Solution, wanted: (unknown: number) => boolean): number[] {
  const aliased = new Set(solution.aliased);
  const all = tabulate(solution.preconditioner.design.unknowns, (k) => k);
  return all.filter((k) => wanted(k) && !aliased.has(k));
}

/** Those that the small model holds at zero. */
function addedUnknowns(small: Solution, large: Solution): number[] {
  const refuse = (reason: string): never => {
    throw new RangeError(
      `anova() tests these fits by the terms that the larger adds, but ${reason}. Use contrast().`,
    );
  };
  if ([small, large].some(isCurve)) refuse("a nonlinear model has none");
  const [few, all] = [small, large].map(({ preconditioner: { design, equations } }) => ({
    terms: design.terms,
    offset: design.specification.frame?.formula.offset?.name,
    learned: equations.flatMap((own) => own.learned()).map((own) => JSON.stringify(own)),
  }));
  const [known, offered] = [few, all].map(({ terms }) => new Set(terms));
  const lacking = few.terms.filter((term) => !offered.has(term));
  if (lacking.length > 0) refuse(`it lacks ${list(lacking)}`);
  if (few.offset !== all.offset) refuse("their offsets differ");
  if (few.learned.some((own) => !all.learned.includes(own)))
    refuse("their knots or domains differ");
  const copies = large.preconditioner.design.unknowns / all.terms.length;
  const added = keptAmong(large, (k) => !known.has(all.terms[Math.floor(k / copies)]));
  if (added.length !== small.degreesOfFreedom - large.degreesOfFreedom)
    refuse("those do not make up the difference in rank");
  return added;
}

function tableOf<S extends Statistic>(
  solution: Solution,
  test: "Wald" | "deviance",
  tests: readonly Test[],
  title: string,
): Anova<S> {
  const each = (f: (own: Test) => number): Float64Array => Float64Array.from(tests, f);
  const denominator = freedomOf(solution);
  const byF = denominator < Infinity;
  const fOf = ({ statistic, degreesOfFreedom }: Test): number => statistic / degreesOfFreedom;
  const residualDeviance = solution.figures?.deviance;
  const table = {
    test,
    terms: tests.map(({ name }) => name),
    degreesOfFreedom: each((own) => own.degreesOfFreedom),
    sumsOfSquares: each(() => NaN),
    ...(test === "deviance" && { deviances: each((own) => own.deviance as number) }),
    chiSquared: each((own) => (byF ? NaN : own.statistic)),
    fValues: each((own) => (byF ? fOf(own) : NaN)),
    pValues: each((own) => fTail(fOf(own), own.degreesOfFreedom, denominator)),
    residualDegreesOfFreedom: solution.degreesOfFreedom,
    residualSumOfSquares: asStatistic<S>(solution.preconditioner.design, [NaN]),
    ...(residualDeviance !== undefined && { residualDeviance }),
  };
  const symbol = byF ? "F" : "χ²";
  const left = `${freedom(solution.degreesOfFreedom)} degrees of freedom`;
  return printing(table, () =>
    [
      `${title}, ${criterionName(solution.criterion)}`,
      ...align([
        [
          "",
          "Df",
          ...(table.deviances ? ["Deviance"] : []),
          `${symbol} value`,
          `Pr(>${symbol})`,
          "",
        ],
        ...tests.map(({ name, degreesOfFreedom, deviance }, k) => [
          printable(name),
          freedom(degreesOfFreedom),
          ...(deviance === undefined ? [] : [number(deviance)]),
          number((byF ? table.fValues : table.chiSquared)[k]),
          probability(table.pValues[k]),
          stars(table.pValues[k]),
        ]),
      ]),
      residualDeviance === undefined
        ? `The residuals have ${left}`
        : `Residual deviance ${number(residualDeviance)} on ${left}`,
    ].join("\n"),
  );
}
