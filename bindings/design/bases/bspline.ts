import { multiply, shift } from "../../core/blas.js";
import { checkInteger, checkOptions } from "../../core/checks.js";
import type { JsonReader } from "../../core/json.js";
import { checkTerms } from "../../core/limits.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import { heap, kernels, scratch } from "../../core/workspace.js";
import { writeOnes } from "../preconditioning/affine-map.js";
import { type ColumnStatistics, rangeOf } from "../preconditioning/column-statistics.js";
import type { WorkingBasis } from "../preconditioning/working-basis.js";
import { checkDegree, checkDomain, checkNumbers, type Domain } from "./arguments.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { chooseKnots } from "./knots.js";
import { type Input, INTERCEPT, onlyPredictor, scalarTerms } from "./terms.js";

export interface SplineOptions {
  /** 3 by default. */
  readonly degree?: number;
  /** The interior knots, or how many to put at quantiles of x, as far as its distinct values support them. */
  readonly knots: number | ArrayLike<number>;
  /** The boundary knots. The range of the data by default. */
  readonly domain?: Domain;
}

/**
 * The splines sum to one, so any of them can give way to a column of ones. Alone, that is the last,
 * whose coefficient is then spread over all. After another constant it is the first, as in R.
 *
 * @param breaks The knots, between the ends of the domain.
 * @param size How many terms there are. Any that the knots leave over are zero, at the end far from the constant.
 */
function splines(
  predictor: string,
  degree: number,
  breaks: readonly number[],
  size: number,
  constant: number,
): WorkingBasis {
  const spans = breaks.length - 1;
  const live = spans + degree;
  const first = constant === 0 ? 0 : size - live;
  const idle = tabulate(size - live, (k) => (constant === 0 ? live + k : k));
  const scale = 2 ** -exponentOf(breaks[spans] / 2 - breaks[0] / 2);
  const scaledBreaks = breaks.map((value) => value * scale);
  const run = (
    kernel: "bspline" | "bsplineDD",
    rows: number,
    x: number,
    out: number,
    step: number,
  ): void => {
    const knots = scratch(breaks.length + rows + 8);
    const u = knots + 8 * breaks.length;
    heap.set(scaledBreaks, knots / 8);
    shift(rows, x, scale, 0, u);
    kernels[kernel](rows, u, degree, spans, knots, out, step);
  };
  return {
    size,
    constant,
    save: () => ({ breaks }),
    learned: () => [{ predictor, domain: [breaks[0], breaks[spans]], knots: breaks.slice(1, -1) }],
    evaluate(rows, [x], roots, out) {
      run("bspline", rows, x, out.address(first), out.stride);
      for (const k of idle) out.view(k, rows).fill(0);
      for (let k = 0; roots !== null && k < size; k++) {
        multiply(rows, out.address(k), roots, out.address(k));
      }
      writeOnes(rows, roots, out.address(constant));
    },
    evaluateDD(rows, [x], out) {
      run("bsplineDD", rows, x, out.address(first), out.gap);
      for (const k of idle) out.fill(k, 0);
      out.fill(constant, 1);
    },
    operations: (stage) =>
      tabulate(stage === "spreading" ? constant - first : 0, (k) => ({
        target: first + k,
        source: constant,
        factor: 1,
      })),
  };
}

/** Clamped B-splines. They sum to one, which counts as the intercept. Beyond the domain, the outermost pieces continue. */
export function bspline(options: SplineOptions): ScalarBasis {
  const given = checkOptions("bspline()'s argument", options, ["degree", "knots", "domain"]);
  const degree = checkDegree(given.degree ?? 3);
  const domain = checkDomain(given.domain);
  const knots =
    typeof given.knots === "number"
      ? checkInteger("knots", given.knots, 0)
      : checkNumbers("knots", given.knots).sort((a, b) => a - b);
  const [count, fixed] = typeof knots === "number" ? [knots, []] : [knots.length, knots];
  const size = count + degree + 1;
  checkTerms(size);
  const outside = fixed.find((knot) => domain && !(knot >= domain[0] && knot <= domain[1]));
  if (outside !== undefined) {
    throw new RangeError(
      `knots must lie within the domain [${domain?.join(", ")}], got ${outside}`,
    );
  }

  const learns = count > fixed.length ? "quantiles" : domain ? undefined : "range";
  const needs = learns === "range" ? "its domain" : "its knots";
  const unstreamable =
    learns &&
    `bspline() would have to see all the data first, to choose ${needs}. Pass { knots: [k₁, k₂ …], domain: [low, high] }.`;
  const chooseBreaks = (stats: ColumnStatistics, penalised: boolean): number[] => {
    const [low, high] = domain ?? rangeOf(stats);
    const { sample = new Float64Array() } = stats;
    const inner =
      learns === "quantiles" ? chooseKnots(count, degree, [low, high], sample, penalised) : fixed;
    return [Math.min(low, ...inner), ...inner, Math.max(high, ...inner)];
  };
  const restoreBreaks = (saved: JsonReader): number[] => {
    const length = Math.max(fixed.length + 2, Math.min(count + 2, saved.list().length));
    return [...saved.numbers(length)];
  };

  return new Basis("scalar", { name: "bspline", degree, knots, domain }, (predictors, setting) => {
    const { name, column } = onlyPredictor("bspline", predictors);
    const second = setting.constant === "added";
    const constant = second ? 0 : size - 1;
    const input: Input = { column, learns, unstreamable };
    return scalarTerms(
      tabulate(size, (k) => (second && k === 0 ? INTERCEPT : `B${k}(${name})`)),
      {
        size,
        inputs: [input],
        constant,
        workingBasis: ([stats]) =>
          splines(name, degree, chooseBreaks(stats, setting.penalised), size, constant),
        restore: (saved) =>
          splines(name, degree, restoreBreaks(saved.get("breaks")), size, constant),
      },
    );
  });
}
