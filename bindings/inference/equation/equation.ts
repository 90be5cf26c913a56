// A fit as text. It is written from the working coefficients, as predictions are, and not from the reported
// ones, whose rounding alone may move a curve by more than its height.

import { apply, type Expression, number, reduce } from "../../core/expression/expression.js";
import { norm, tabulate } from "../../core/numbers.js";
import type { Curve } from "../../design/curves/curve.js";
import { spellColumn } from "../../design/formula/spell.js";
import { type Solution, varianceFactor } from "../../solvers/linear/solution.js";
import { columnProducts, factorFamily } from "./columns.js";
import { MAX_EXPONENT, product, sizeOf } from "./family.js";
import { chooseForms, type Term } from "./forms.js";
import { checkSummands, writeSum } from "./sum.js";
import { Vocabulary } from "./vocabulary.js";

// The promise is 1e-12 of the fitted range, which is at least two standard deviations. In those, this is how
// large the summands may be between them, and how much may be given up, twice, for shorter numbers.
const MAX_SUMMED = 1000;
const SLACK = 4e-13;

/**
 * What the moments of the data tell: the root mean square of each of an output's working columns, and a lower
 * bound on the standard deviation of its fitted values. Without a constant they are NaN and 0. With absorbed
 * effects, they are of what those leave.
 */
function measure(
  { preconditioner, moments, conditionNumber, counts, absorbed }: Solution,
  output: number,
  working: readonly number[],
): { norms: number[]; deviation: number } {
  const { design } = preconditioner;
  const { constant } = preconditioner.equations[design.coupling.equationOf(output)];
  if (!moments || (constant < 0 && !absorbed))
    return { norms: working.map(() => NaN), deviation: 0 };
  const squares = design.ownOf(output, moments.squares);
  const weight = squares[constant] ?? counts.weightSum / 4 ** preconditioner.weightExponent;
  const norms = squares.map((square) => Math.sqrt(square / weight));

  // The terms can cancel by no more than the condition number.
  const byCondition =
    norm(working.map((c, k) => (k === constant ? 0 : c * norms[k]))) / conditionNumber;
  if (absorbed || design.coupling.kind === "stacked") return { norms, deviation: byCondition || 0 };

  // And the covariance of the fitted values with y is at most the product of their deviations.
  const products = design.ownOf(output, moments.products.subarray(output * design.unknowns));
  const ofMean = products[constant] ** 2 / weight;
  const covariance = working.reduce((sum, c, k) => sum + c * products[k], -ofMean);
  const variance = Math.max(moments.squares[design.unknowns + output] - ofMean, ofMean);
  return {
    norms,
    deviation: Math.max(byCondition || 0, covariance / Math.sqrt(variance * weight) || 0),
  };
}

/**
 * The same under a criterion, which keeps no moments. Column k is 1/‖Kₖ‖ from the span of the others, for row k of
 * the variance factor, and is longer than that by at most the condition number.
 */
function measureByFactor(
  solution: Solution,
  output: number,
  working: readonly number[],
): { norms: number[]; deviation: number } {
  const { preconditioner, conditionNumber, sparse } = solution;
  const { design } = preconditioner;
  const { constant } = preconditioner.equations[design.coupling.equationOf(output)];
  if (sparse || constant < 0) return { norms: working.map(() => NaN), deviation: 0 };
  const [factor, m] = [varianceFactor(solution), design.unknowns];
  const rows = design.ownOf(output, Float64Array.from(tabulate(m, (k) => norm(factor, m, k, m))));
  const apart = rows.map((own) => own && rows[constant] / own);
  const least = working.reduce(
    (most, c, k) => (k === constant ? most : Math.max(most, Math.abs(c) * apart[k])),
    0,
  );
  return {
    norms: apart.map((own) => own * conditionNumber),
    deviation: least / conditionNumber || 0,
  };
}

/** Those of the first levels are constants, and the rest are measured from them. */
function effectTerms({ absorbed }: Solution, output: number, words: Vocabulary): Term[] {
  const { tables = [] } = absorbed ?? {};
  return tables.flatMap((table, f) => {
    const input = words.inputs.length - tables.length + f;
    const { levels = [] } = words.inputs[input];
    checkSummands(levels.length);
    const family = factorFamily(input, words);
    const effect = (index: number): number =>
      table[index * (table.length / levels.length) + output];
    return levels.map((_, index) =>
      index === 0
        ? { coefficient: effect(0), columns: [] }
        : { coefficient: effect(index) - effect(0), columns: [{ family, index }] },
    );
  });
}

/** A nonlinear model is its own expression, with numbers for its parameters. */
function writeCurve(
  { preconditioner: { design }, coefficients }: Solution,
  { expressions }: Curve,
  output: number,
): string {
  if (!expressions)
    throw new TypeError("equation() cannot write down a model that is code. Use a formula.");
  const words = new Vocabulary(design, design.equations[0].inputs);
  const columns = words.inputs.length;
  const [written] = reduce<Expression>([expressions[output]], (node, args) => {
    if (node.op === "input")
      return node.index < columns
        ? words.input(node.index)
        : number(coefficients[node.index - columns]);
    if (node.op === "number") return node.value === Math.PI ? words.pi : node;
    const [a, b] = args;
    if ((node.op !== "add" && node.op !== "subtract") || b.op !== "number" || b.value > 0)
      return apply(node.op, ...args);
    return b.value === 0 ? a : apply(node.op === "add" ? "subtract" : "add", a, number(-b.value));
  });
  return words.print(written);
}

export function writeEquation(solution: Solution, output: number): string {
  const { design, equations, outputs } = solution.preconditioner;
  const e = design.coupling.equationOf(output);
  const [basis, { inputs, curve }] = [equations[e], design.equations[e]];
  if (curve) return writeCurve(solution, curve, output);
  if (inputs.some(({ callback }) => callback)) {
    throw new TypeError(
      "equation() cannot write down the terms of custom() or vector(), which are code. " +
        "Use a formula or a built-in basis.",
    );
  }
  checkSummands(basis.size);

  const first = design.coupling.responseOf(output) * design.unknowns;
  const working = design.ownOf(output, solution.working.subarray(first));
  const { norms, deviation } = (solution.criterion ? measureByFactor : measure)(
    solution,
    output,
    working,
  );
  const words = new Vocabulary(design, inputs);
  const columns = columnProducts(basis, norms, words);

  // On one outlying row, a column may be √n times its root mean square.
  const outlying = Math.sqrt(solution.counts.observations);
  const excess = columns.reduce(
    (most, column, k) => Math.max(most, norms[k] / sizeOf(column) || 0),
    1,
  );
  const slack = solution.absorbed ? 0 : (SLACK * deviation) / (excess * outlying);
  // Rounding errors are dropped first, while they are not yet spread over the lower powers.
  const own = working.map((value, k): Term => {
    const negligible = Math.abs(value) * sizeOf(columns[k]) <= slack / working.length;
    return { coefficient: negligible ? 0 : value, columns: columns[k] };
  });
  const terms = own.concat(effectTerms(solution, output, words));
  const { exponent, offset } = outputs[output];
  if (basis.constant >= 0) terms.push({ coefficient: offset, columns: columns[basis.constant] });

  // The scale of y goes into the coefficients, unless they could overflow.
  const outside = Math.abs(exponent) > MAX_EXPONENT ? 2 ** exponent : 1;
  const forms = chooseForms(terms, MAX_SUMMED * deviation);
  const sum = product(number(outside), writeSum(terms, forms, 2 ** exponent / outside, slack));
  const { frame } = design.specification;
  const known = frame?.formula.offset && spellColumn(frame, frame.formula.offset);
  const linear = words.print(known ? apply("add", sum, words.word(known)) : sum);
  return solution.criterion?.link?.definition.write(linear) ?? linear;
}
