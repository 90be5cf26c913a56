import { bsplines, bsplinesDD, type SplineSpace } from "../../core/basis-functions.js";
import { multiply } from "../../core/blas.js";
import { checkInteger, checkOptions } from "../../core/checks.js";
import type { DDPanel } from "../../core/dd-panel.js";
import type { JsonReader } from "../../core/json.js";
import { checkTerms } from "../../core/limits.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import type { Panel } from "../../core/panel.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import { writeOnes } from "../preconditioning/affine-map.js";
import { type ColumnStatistics, rangeOf } from "../preconditioning/column-statistics.js";
import { type Inputs, type Learned, WorkingBasis } from "../preconditioning/working-basis.js";
import type { StoredSplines } from "../schema.js";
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
 */
class Splines extends WorkingBasis {
  private readonly space: SplineSpace;
  /** The column of the first spline. */
  private readonly first: number;
  /** The columns that the knots leave over. They are zero, and lie at the end far from the constant. */
  private readonly idle: readonly number[];

  constructor(
    private readonly predictor: string,
    degree: number,
    /** The knots, between the ends of the domain. */
    private readonly breaks: readonly number[],
    readonly size: number,
    readonly constant: number,
  ) {
    super();
    const spans = breaks.length - 1;
    const live = spans + degree;
    const scale = 2 ** -exponentOf(breaks[spans] / 2 - breaks[0] / 2);
    this.space = { degree, scale, breaks: breaks.map((value) => value * scale) };
    this.first = constant === 0 ? 0 : size - live;
    this.idle = tabulate(size - live, (k) => (constant === 0 ? live + k : k));
  }

  evaluate(rows: number, [x]: Inputs, roots: number | null, out: Panel): void {
    bsplines(rows, x, this.space, out.slice(this.first));
    for (const k of this.idle) out.view(k, rows).fill(0);
    for (let k = 0; roots !== null && k < this.size; k++)
      multiply(rows, out.address(k), roots, out.address(k));
    writeOnes(rows, roots, out.address(this.constant));
  }

  evaluateDD(rows: number, [x]: Inputs, out: DDPanel): void {
    bsplinesDD(rows, x, this.space, out.slice(this.first));
    for (const k of this.idle) out.fill(k, 0);
    out.fill(this.constant, 1);
  }

  save(): StoredSplines {
    return { breaks: this.breaks };
  }

  override learned(): Learned[] {
    const { predictor, breaks } = this;
    return [
      { predictor, domain: [breaks[0], breaks[breaks.length - 1]], knots: breaks.slice(1, -1) },
    ];
  }

  protected override spreading(): ColumnOperation[] {
    const { first, constant } = this;
    return tabulate(constant - first, (k) => ({ target: first + k, source: constant, factor: 1 }));
  }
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

  return new Basis("scalar", { name: "bspline", degree, knots, domain }, (predictors, context) => {
    const { name, column } = onlyPredictor("bspline", predictors);
    const second = context.constant === "added";
    const constant = second ? 0 : size - 1;
    const input: Input = { column, learns, unstreamable };
    const terms = tabulate(size, (k) => (second && k === 0 ? INTERCEPT : `B${k}(${name})`));
    return scalarTerms(terms, {
      size,
      inputs: [input],
      constant,
      workingBasis: ([stats]) =>
        new Splines(name, degree, chooseBreaks(stats, context.penalised), size, constant),
      restore: (saved) =>
        new Splines(name, degree, restoreBreaks(saved.get("breaks")), size, constant),
      adapt: (same) => same,
    });
  });
}
