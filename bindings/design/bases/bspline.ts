import { SplineSpace } from "../../core/basis-functions.js";
import { checkChoice, checkInteger, checkOptions } from "../../core/checks.js";
import type { JsonReader } from "../../core/json.js";
import { checkTerms } from "../../core/limits.js";
import { NaturalSpace } from "../../core/natural-splines.js";
import { tabulate } from "../../core/numbers.js";
import { allocateStarts } from "../../core/sparse-ops.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import { writeOnes } from "../preconditioning/affine-map.js";
import { type ColumnStatistics, rangeOf } from "../preconditioning/column-statistics.js";
import { withValues } from "../preconditioning/derivative.js";
import { PartitionOfUnity } from "../preconditioning/partition-of-unity.js";
import type { Inputs, Learned } from "../preconditioning/working-basis.js";
import type { StoredSplines } from "../schema.js";
import { localSparsity } from "../sparsity.js";
import { checkDegree, checkDomain, checkNumbers, type Domain } from "./arguments.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { chooseKnots, strictKnots } from "./knots.js";
import { type Input, INTERCEPT, onlyPredictor, scalarTerms } from "./terms.js";

export interface SplineOptions {
  /** 3 by default. */
  readonly degree?: number;
  /** The interior knots, or how many to put at quantiles of x, as far as its distinct values support them. */
  readonly knots: number | ArrayLike<number>;
  /** The boundary knots. The range of the data by default. */
  readonly domain?: Domain;
  /** Whether a cubic spline has no curvature at the ends of the domain, and is straight beyond them. */
  readonly natural?: boolean;
  /** Keeps the coefficients in order, so that within the domain the curve only rises or only falls. */
  readonly monotone?: "increasing" | "decreasing";
}

/**
 * The splines sum to one, so any of them can give way to a column of ones. Alone, that is the last,
 * whose coefficient is then spread over all. After another constant it is the first, as in R.
 *
 * @internal
 */
export class Splines extends PartitionOfUnity {
  /** The breaks that shape the splines. A natural one is smooth at its ends, so a knot there adds nothing. */
  readonly effective: readonly number[];

  constructor(
    private readonly predictor: string,
    readonly degree: number,
    readonly natural: boolean,
    /** The knots, between the ends of the domain. */
    private readonly breaks: readonly number[],
    readonly size: number,
    readonly constant: number,
  ) {
    super();
    const [low, high] = [breaks[0], breaks[breaks.length - 1]];
    this.effective = natural ? [low, ...breaks.filter((x) => x > low && x < high), high] : breaks;
  }

  /** Any columns that the knots leave over lie at the end far from the constant. */
  override get extent(): readonly [number, number] {
    const live = this.effective.length + (this.natural ? 0 : this.degree - 1);
    return this.constant === 0 ? [0, live] : [this.size - live, this.size];
  }

  protected functions([x]: Inputs, height: number, order = 0): Stencil {
    const { degree, effective } = this;
    const space = this.natural ? new NaturalSpace(effective) : new SplineSpace(degree, effective);
    const [first, end] = this.extent;
    const starts = allocateStarts(height);
    return {
      offsets: tabulate(Math.min(degree + 1, end - first), (k) => k),
      columns: new Int32Array(end - first).map((_, k) => first + k),
      starts,
      evaluate(rows, roots, out) {
        writeOnes(rows, roots, out.at);
        space.evaluate(rows, x, starts, out, order);
      },
      evaluateDD(rows, out) {
        out.fill(0, 1);
        space.evaluateDD(rows, x, starts, out);
      },
    };
  }

  protected differentiate(inputs: Inputs, height: number, { length: order }: Inputs): Stencil[] {
    const isLine = this.natural && this.effective.length === 2;
    if (order > (isLine ? 1 : this.degree)) return [];
    const functions = this.withoutReference(this.functions(inputs, height, order));
    return [withValues(functions, functions.evaluate)];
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
    return this.constant === 0 ? [] : this.fromReference(1);
  }
}

/**
 * Clamped B-splines. They sum to one, which counts as the intercept. Beyond the domain the outermost pieces
 * continue, or if the spline is natural, their tangents.
 */
export function bspline(options: SplineOptions): ScalarBasis {
  return spline(options, false);
}

/** @internal With `strict`, a count of knots puts them where R does even on tied data. */
export function spline(options: SplineOptions, strict: boolean): ScalarBasis {
  const known = ["degree", "knots", "domain", "natural", "monotone"];
  const given = checkOptions("bspline()'s argument", options, known);
  const degree = checkDegree(given.degree ?? 3);
  const natural = checkChoice("natural", given.natural ?? false, [true, false]);
  if (natural && degree !== 3)
    throw new RangeError(`a natural spline is cubic, so degree must be 3, got ${degree}`);
  const monotone =
    given.monotone === undefined
      ? undefined
      : checkChoice("monotone", given.monotone, ["increasing", "decreasing"] as const);
  // Natural splines are as many as linear ones, and likewise interpolate with a knot at each inner point.
  const freedom = natural ? 1 : degree;
  const domain = checkDomain(given.domain);
  const knots =
    typeof given.knots === "number"
      ? checkInteger("knots", given.knots, 0)
      : checkNumbers("knots", given.knots).sort((a, b) => a - b);
  const [count, fixed] = typeof knots === "number" ? [knots, []] : [knots.length, knots];
  const size = count + freedom + 1;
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
    `bspline() would have to see all the data first, to choose ${needs}. Pass { knots: [k₁, k₂ …], domain: [low, high] }, or in a formula knots = c(…) and Boundary.knots = c(…).`;
  const chooseBreaks = (stats: ColumnStatistics, penalised: boolean): number[] => {
    const [low, high] = domain ?? rangeOf(stats);
    const { sample = new Float64Array() } = stats;
    const inner =
      learns !== "quantiles"
        ? fixed
        : (strict && strictKnots(count, [low, high], sample)) ||
          chooseKnots(count, freedom, [low, high], sample, penalised);
    return [Math.min(low, inner[0] ?? low), ...inner, Math.max(high, inner.at(-1) ?? high)];
  };
  const restoreBreaks = (saved: JsonReader): number[] => {
    const length = Math.max(fixed.length + 2, Math.min(count + 2, saved.list().length));
    return [...saved.numbers(length)];
  };

  const axis = JSON.stringify([degree, domain, knots, natural, strict]);
  const description = {
    name: "bspline",
    degree,
    knots,
    domain,
    natural: natural || undefined,
    monotone,
    strict: (strict && learns === "quantiles") || undefined,
  } as const;

  return new Basis("scalar", description, (predictors, context) => {
    const { name, column } = onlyPredictor("bspline", predictors);
    const second = context.constant === "added";
    const constant = second ? 0 : size - 1;
    const input: Input = { column, learns, unstreamable };
    const terms = tabulate(size, (k) =>
      second && k === 0 ? INTERCEPT : `${natural ? "N" : "B"}${k}(${name})`,
    );
    const neighbours = (k: number): [number, number] => {
      // After another constant, the first spline has no coefficient, and the others are measured from it.
      const before = second && k === 0 ? -1 : k;
      return monotone === "increasing" ? [before, k + 1] : [k + 1, before];
    };
    return scalarTerms(terms, {
      order: monotone && tabulate(size - 1, neighbours),
      size,
      inputs: [input],
      constant,
      sparsity: localSparsity(
        `${column} ${second} ${axis}`,
        size,
        Math.min(degree + 1, size),
        constant,
      ),
      workingBasis: ([stats]) =>
        new Splines(name, degree, natural, chooseBreaks(stats, context.penalised), size, constant),
      restore: (saved) =>
        new Splines(name, degree, natural, restoreBreaks(saved.get("breaks")), size, constant),
      adapt: (same) => same,
    });
  });
}
