// A summary as text.

import { count } from "../core/errors.js";
import { tabulate } from "../core/numbers.js";
import type { Design } from "../design/design.js";
import { absorbedLevels } from "../solvers/absorbed/absorbed.js";
import { isPenalised, type Solution } from "../solvers/linear/solution.js";
import type { Errors } from "../solvers/linear/standard-errors.js";
import { type CriterionFields, criterionLines } from "./criterion-summary.js";
import { penaltyLine } from "./penalty-summary.js";
import type { Statistic } from "./statistic.js";
import { align, freedom, number, printable, probability, STARS, stars } from "./text.js";

/** The arrays are laid out like the coefficients, with NaN for a dropped term. */
export interface SummaryFields<S extends Statistic> extends CriterionFields {
  readonly terms: string[];
  readonly coefficients: Float64Array;
  readonly standardErrors: Float64Array;
  /** Which kind of the option `standardErrors` gave those. A quantile's are Powell's. */
  readonly estimator:
    "classical" | "known" | "hc0" | "hc1" | "hc2" | "hc3" | "cluster" | "lags" | "powell";
  /** How many clusters each clustering has. */
  readonly clusters: number[];
  readonly tValues: Float64Array;
  /** Two-sided. */
  readonly pValues: Float64Array;
  readonly level: number;
  readonly confidenceLower: Float64Array;
  readonly confidenceUpper: Float64Array;
  readonly rSquared: S;
  /** Whether R² measures y about its mean. A model with no constant has it *uncentred*, about zero. */
  readonly centred: boolean;
  readonly adjustedRSquared: S;
  /** Against the intercepts alone, or against zero if there is none. Under a sandwich it is Wald's, and given any absorbed effects. */
  readonly fStatistic: S;
  readonly fDegreesOfFreedom: readonly [numerator: number, denominator: number];
  readonly fPValue: S;
  readonly aic: S;
  readonly bic: S;
}

/** In a table of more terms than this, like terms show only so many from each end. */
const MAX_LISTED = 4096;
const AT_EACH_END = 5;

/** The terms to print. Those of one factor or spline are alike: their names agree up to a level or an index. */
function listedTerms(terms: readonly string[]): number[] {
  if (terms.length <= MAX_LISTED) return [...terms.keys()];
  const alike = new Map<string, number[]>();
  terms.forEach((term, k) => {
    const stem = term.replace(/(=).*|\b([BN])\d+(?=\()/gs, "$1$2");
    const group = alike.get(stem) ?? [];
    if (group.push(k) > 2 * AT_EACH_END) group.splice(AT_EACH_END, 1);
    alike.set(stem, group);
  });
  return [...alike.values()].flat().sort((a, b) => a - b);
}

function coefficientLines(
  fields: SummaryFields<Statistic>,
  solution: Solution,
  output: number,
): string[] {
  const { preconditioner, aliased, figures } = solution;
  const [{ design }, penalised] = [preconditioner, isPenalised(solution)];
  if (fields.terms.length === 0) return ["No terms besides the absorbed effects"];
  const outputs = fields.coefficients.length / fields.terms.length;
  const dropped = new Set(aliased);
  const rowOf = (k: number): string[] => {
    const at = k * outputs + output;
    const p = fields.pValues[at];
    const tests = penalised ? [] : [number(fields.tValues[at]), probability(p)];
    const mark = dropped.has(design.unknowns > design.terms.length ? at : k)
      ? "aliased"
      : figures?.active?.includes(at)
        ? "held"
        : stars(p);
    return [
      printable(fields.terms[k]),
      number(fields.coefficients[at], 6),
      number(fields.standardErrors[at]),
      ...tests,
      mark,
    ];
  };
  const listed = listedTerms(fields.terms);
  const t = fields.fDegreesOfFreedom[1] === Infinity ? "z" : "t";
  const [heading, ...lines] = align([
    ["", "Estimate", "Std. error", ...(penalised ? [] : [`${t} value`, `Pr(>|${t}|)`]), ""],
    ...listed.map(rowOf),
  ]);
  return [heading].concat(
    listed.flatMap((k, line) => {
      const skipped = (listed[line + 1] ?? k + 1) - k - 1;
      return skipped > 0 ? [lines[line], `… ${count(skipped, "more term")}`] : lines[line];
    }),
  );
}

function centring({ centred }: SummaryFields<Statistic>, { preconditioner }: Solution): string {
  if (centred) return "";
  return preconditioner.constants.length > 0
    ? " (uncentred for the outputs that have no constant)"
    : " (uncentred, as the model has no constant)";
}

function qualityLines(fields: SummaryFields<Statistic>, solution: Solution, sum: number): string[] {
  const of = (statistic: Statistic): number =>
    typeof statistic === "number" ? statistic : statistic[sum];
  const [tested, left] = fields.fDegreesOfFreedom.map(freedom);
  const f = of(fields.fStatistic);
  const wald = solution.absorbed ? "Given the effects, Wald " : "Wald ";
  const test =
    fields.fDegreesOfFreedom[1] === Infinity
      ? `${solution.criterion ? wald : ""}χ² ${number(f * fields.fDegreesOfFreedom[0])} on ${tested}`
      : `${solution.errors ? wald : ""}F ${number(f)} on ${tested} and ${left}`;
  return [
    ...(solution.criterion
      ? criterionLines(fields, solution)
      : [
          `Residual standard error ${number(solution.residualStandardDeviation[sum])} on ${freedom(solution.degreesOfFreedom)} degrees of freedom`,
          `R² ${number(of(fields.rSquared))}, adjusted ${number(of(fields.adjustedRSquared))}${centring(fields, solution)}`,
        ]),
    ...(Number.isNaN(f)
      ? []
      : [`${test} degrees of freedom, p-value ${probability(of(fields.fPValue))}`]),
    ...(solution.criterion?.option === "loss"
      ? []
      : [`AIC ${number(of(fields.aic), 6)}, BIC ${number(of(fields.bic), 6)}`]),
  ];
}

function nameOf({ estimator, clusters }: Errors): string {
  if (estimator.kind === "known") return "for weights that are known inverse variances";
  if (estimator.kind === "lags") return `Newey–West, with ${count(estimator.lags, "lag")}`;
  if (estimator.kind !== "cluster") return `robust (${estimator.kind.toUpperCase()})`;
  const ways = estimator.names.map(
    (name, k) => `${name && `by ${printable(name)} `}in ${count(clusters[k], "cluster")}`,
  );
  return `clustered ${ways.join(" and ")}`;
}

/** Names the standard errors unless they are classical, and says why any that the fit should have are missing. */
function errorLines({
  criterion,
  errors,
  standardErrors,
  unscaledErrors,
  degreesOfFreedom,
}: Solution): string[] {
  if (!errors) return [];
  if (criterion?.option === "loss") return ["Standard errors: Powell's kernel sandwich"];
  const lines = [`Standard errors: ${nameOf(errors)}`];
  const lacking = standardErrors.some((own, k) => Number.isNaN(own) && unscaledErrors[k] >= 0);
  if (!lacking || degreesOfFreedom === 0) return lines;
  if (errors.clusters.includes(1)) return [...lines, "They need at least 2 clusters."];
  if (errors.clusters.length === 2)
    return [...lines, "Two clusterings can give a negative variance, whose standard error is NA."];
  return [...lines, 'An observation has leverage 1, which leaves them undefined. Use "hc1".'];
}

function absorbedLines(design: Design): string[] {
  const factors = design.specification.absorb?.map(
    (name, f) => `${printable(name)} (${count(absorbedLevels(design)[f].length, "level")})`,
  );
  return factors ? [`Absorbed effects: ${factors.join(", ")}`] : [];
}

function noteLines(solution: Solution): string[] {
  const { counts, aliased, figures } = solution;
  const omitted =
    counts.omitted > 0 ? `; ${count(counts.omitted, "row")} omitted for missing values` : "";
  return [
    count(counts.observations, "observation") + omitted,
    ...(figures?.iterations === undefined
      ? []
      : [`Converged in ${count(figures.iterations, "iteration")}`]),
    ...absorbedLines(solution.preconditioner.design),
    ...errorLines(solution),
    ...(aliased.length > 0
      ? [`${count(aliased.length, "term")} aliased: zero or a combination of earlier terms`]
      : []),
    isPenalised(solution)
      ? penaltyLine(solution)
      : `Significance: ${STARS.map(([limit, stars]) => `${stars} p < ${limit}`).join(", ")}`,
  ];
}

/** @internal */
export function formatSummary(fields: SummaryFields<Statistic>, solution: Solution): string {
  const { design } = solution.preconditioner;
  const outputs = fields.coefficients.length / fields.terms.length || design.outputs;
  const separate = design.coupling.kind === "separate";
  const paragraphs = tabulate(outputs, (output) => [
    [
      ...(outputs > 1 ? [`Output ${printable(design.outputNames[output])}`] : []),
      ...coefficientLines(fields, solution, output),
    ],
    ...(separate ? [qualityLines(fields, solution, output)] : []),
  ]).flat();
  if (!separate) paragraphs.push(qualityLines(fields, solution, 0));
  return [...paragraphs, noteLines(solution)].map((lines) => lines.join("\n")).join("\n\n");
}
