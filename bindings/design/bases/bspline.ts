import { SplineSpace } from "../../core/basis-functions.js";
import { checkInteger, checkOptions } from "../../core/checks.js";
import type { JsonReader } from "../../core/json.js";
import { checkTerms } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import { allocateStarts } from "../../core/sparse-ops.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { Stencil } from "../../linalg/sparse/stencil.js";
import { writeOnes } from "../preconditioning/affine-map.js";
import { type ColumnStatistics, rangeOf } from "../preconditioning/column-statistics.js";
import { PartitionOfUnity } from "../preconditioning/partition-of-unity.js";
import type { Inputs, Learned } from "../preconditioning/working-basis.js";
import type { StoredSplines } from "../schema.js";
import { localSparsity } from "../sparsity.js";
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
class Splines extends PartitionOfUnity {
  constructor(
    private readonly predictor: string,
    private readonly degree: number,
    /** The knots, between the ends of the domain. */
    private readonly breaks: readonly number[],
    readonly size: number,
    readonly constant: number,
  ) {
    super();
  }

  /** Any columns that the knots leave over lie at the end far from the constant. */
  protected override get extent(): readonly [number, number] {
    const live = this.breaks.length - 1 + this.degree;
    return this.constant === 0 ? [0, live] : [this.size - live, this.size];
  }

  protected functions([x]: Inputs, height: number): Stencil {
    const space = new SplineSpace(this.degree, this.breaks);
    const [first, end] = this.extent;
    const starts = allocateStarts(height);
    return {
      offsets: tabulate(this.degree + 1, (k) => k),
      columns: new Int32Array(end - first).map((_, k) => first + k),
      starts,
      evaluate(rows, roots, out) {
        writeOnes(rows, roots, out.at);
        space.evaluate(rows, x, starts, out);
      },
      evaluateDD(rows, out) {
        out.fill(0, 1);
        space.evaluateDD(rows, x, starts, out);
      },
    };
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
    return [Math.min(low, inner[0] ?? low), ...inner, Math.max(high, inner.at(-1) ?? high)];
  };
  const restoreBreaks = (saved: JsonReader): number[] => {
    const length = Math.max(fixed.length + 2, Math.min(count + 2, saved.list().length));
    return [...saved.numbers(length)];
  };

  const axis = JSON.stringify([degree, domain, knots]);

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
      sparsity: localSparsity(`${column} ${second} ${axis}`, size, degree + 1, constant),
      workingBasis: ([stats]) =>
        new Splines(name, degree, chooseBreaks(stats, context.penalised), size, constant),
      restore: (saved) =>
        new Splines(name, degree, restoreBreaks(saved.get("breaks")), size, constant),
      adapt: (same) => same,
    });
  });
}
