import { checkInteger, checkOptions } from "../checks.js";
import { writeOnes } from "../coordinates/axis.js";
import type { Coordinates } from "../coordinates/coordinates.js";
import { type Profile, rangeOf } from "../coordinates/profile.js";
import { checkTerms } from "../limits.js";
import { exponentOf, tabulate } from "../numbers.js";
import { heap, kernels, scratch } from "../wasm/workspace.js";
import { checkDegree, checkDomain, checkNumbers, type Domain } from "./arguments.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { type Input, INTERCEPT, onlyPredictor, scalarDesign } from "./design.js";

export interface SplineOptions {
  /** 3 by default. */
  readonly degree?: number;
  /** The interior knots, or how many to put at evenly spaced quantiles of x. */
  readonly knots: number | ArrayLike<number>;
  /** The boundary knots. The range of the data by default. */
  readonly domain?: Domain;
}

/**
 * The splines sum to one, so any of them can give way to a column of ones. Alone, that is the last,
 * whose coefficient is then spread over all. After another constant it is the first, as in R.
 *
 * @param breaks The knots, between the ends of the domain.
 */
function splines(
  predictor: string,
  degree: number,
  breaks: readonly number[],
  constant: number,
): Coordinates {
  const spans = breaks.length - 1;
  const size = spans + degree;
  const scale = 2 ** -exponentOf(breaks[spans] / 2 - breaks[0] / 2);
  const scaledBreaks = breaks.map((value) => value * scale);
  const run = (
    kernel: "bspline" | "bsplineExactly",
    rows: number,
    x: number,
    out: number,
    step: number,
  ): void => {
    const knots = scratch(breaks.length + rows + 8);
    const u = knots + 8 * breaks.length;
    heap.set(scaledBreaks, knots / 8);
    kernels.shift(rows, x, scale, 0, u);
    kernels[kernel](rows, u, degree, spans, knots, out, step);
  };
  return {
    size,
    constant,
    save: () => ({ breaks }),
    learned: () => [{ predictor, domain: [breaks[0], breaks[spans]], knots: breaks.slice(1, -1) }],
    evaluate(rows, [x], roots, out) {
      run("bspline", rows, x, out.at, out.stride);
      for (let k = 0; roots !== null && k < size; k++) {
        kernels.multiply(rows, out.address(k), roots, out.address(k));
      }
      writeOnes(rows, roots, out.address(constant));
    },
    evaluateExactly(rows, [x], out) {
      run("bsplineExactly", rows, x, out.address(0), out.gap);
      out.fill(constant, 1);
    },
    steps: (stage) =>
      tabulate(stage === "spreading" ? constant : 0, (target) => ({
        target,
        source: constant,
        factor: 1,
      })),
  };
}

/** Knots at the quantiles that R's `bs` takes, of the values within the domain. */
function quantiles(
  count: number,
  [low, high]: Domain,
  sample: Float64Array = new Float64Array(),
): number[] {
  const inside = sample.filter((value) => value >= low && value <= high);
  const values = inside.length > 0 ? inside : [low, high];
  const knots = tabulate(count, (k) => {
    const position = ((k + 1) * (values.length - 1)) / (count + 1);
    const [below, above] = [values[Math.floor(position)], values[Math.ceil(position)]];
    return below + (position % 1) * (above - below);
  });
  // On the boundary a knot would only leave a dead term. It moves an eighth of the way to the next.
  const first = knots.find((knot) => knot > low) ?? high;
  const shoved = knots.map((knot) => (knot > low ? knot : low + (first - low) / 8));
  const last = Math.max(low, ...shoved.filter((knot) => knot < high));
  return shoved.map((knot) => (knot < high ? knot : high - (high - last) / 8));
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
  const chooseBreaks = (profile: Profile): number[] => {
    const [low, high] = domain ?? rangeOf(profile);
    const inner = learns === "quantiles" ? quantiles(count, [low, high], profile.sample) : fixed;
    return [Math.min(low, ...inner), ...inner, Math.max(high, ...inner)];
  };

  return new Basis("scalar", { name: "bspline", degree, knots, domain }, (predictors, setting) => {
    const { name, column } = onlyPredictor("bspline", predictors);
    const second = setting.constant === "added";
    const constant = second ? 0 : size - 1;
    const input: Input = { column, learns, unstreamable };
    return scalarDesign(
      tabulate(size, (k) => (second && k === 0 ? INTERCEPT : `B${k}(${name})`)),
      {
        size,
        inputs: [input],
        constant,
        coordinates: ([profile]) => splines(name, degree, chooseBreaks(profile), constant),
        restore: (saved) =>
          splines(name, degree, [...saved.get("breaks").numbers(count + 2)], constant),
      },
    );
  });
}
