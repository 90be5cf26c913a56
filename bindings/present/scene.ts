// What there is to draw of a fit, in the units of the data.

import { type Fit, intervals, type Level, type ModelFrame } from "../index.js";
import { rangeOf } from "./axis.js";

/** n×q arrays, over the abscissas. */
export interface Curve {
  readonly x: Float64Array;
  readonly values: Float64Array;
  readonly lower?: Float64Array;
  readonly upper?: Float64Array;
}

/** A model in one number or date, and perhaps one small factor. */
export interface Curves {
  readonly name: string;
  readonly x: Float64Array;
  readonly factor?: { readonly name: string; readonly levels: Level[]; readonly codes: Uint8Array };
  /** One for each level. */
  readonly curves: Curve[];
}

/** Null for any other model. */
export function curvesOf(
  fit: Fit,
  frame: ModelFrame,
  limits: { readonly points: number; readonly levels: number },
  level?: number,
): Curves | null {
  const [{ name } = { name: null }, ...others] = fit.predictors.filter(({ levels }) => !levels);
  const [only, ...more] = fit.predictors.filter(({ levels }) => levels);
  if (name === null || others.length + more.length > 0) return null;
  if (frame.kindOf(name) === "level" || (only?.levels?.length ?? 0) > limits.levels) return null;
  const x = frame.numbers(name);
  if (!only?.levels)
    return { name, x, curves: [trace(fit, x, limits.points, level, (at) => ({ [name]: at }))] };

  const { levels } = only;
  const positions = new Map(levels.map((own, k) => [own, k]));
  const codes = Uint8Array.from(frame.levels(only.name), (own) => positions.get(own) ?? 0);
  const curves = levels.map((own, k) =>
    trace(
      fit,
      x.filter((_, row) => codes[row] === k),
      limits.points,
      level,
      (at) => ({ [name]: at, [only.name]: new Array(at.length).fill(own) }),
    ),
  );
  return { name, x, factor: { name: only.name, levels, codes }, curves };
}

/** Over the range of some rows. A model such as `sqrt(x^2 - 1)` has no value in their gaps, and is traced through the rows. */
function trace(
  fit: Fit,
  rows: Float64Array,
  points: number,
  level: number | undefined,
  dataAt: (x: Float64Array) => object,
): Curve {
  const [low, high] = rangeOf(rows);
  if (low > high) return { x: new Float64Array(), values: new Float64Array() };
  const through = (x: Float64Array): Curve => {
    if (!hasIntervals(fit)) return { x, values: fit.predict(dataAt(x)) };
    const own = intervals(fit, dataAt(x), { level });
    return { x, values: own.fit, lower: own.confidenceLower, upper: own.confidenceUpper };
  };
  const grid = new Float64Array(points + 1).map((_, k) =>
    Math.min(high, Math.max(low, low * (1 - k / points) + high * (k / points))),
  );
  try {
    return through(grid);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    grid.fill(NaN);
    for (const value of rows) grid[Math.round((points * (value - low)) / (high - low))] = value;
    return through(grid.filter(Number.isFinite));
  }
}

/** Absorbed effects have no covariance, and nor have outputs that are held at different bounds. */
const hasIntervals = (fit: Fit): boolean =>
  Object.keys(fit.effects).length === 0 && !Number.isNaN(fit.effectiveDegreesOfFreedom);
