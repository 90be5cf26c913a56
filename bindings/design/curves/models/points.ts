// The data in units that make one rule of thumb serve them all.

import { NumericalError } from "../../../core/errors.js";
import type { Scatterplot } from "../ready-made.js";

/** Points (u, v) with u in [0, 1], |v| ≤ 1, and weights w that sum to 1. */
export interface Points {
  readonly u: readonly number[];
  readonly v: readonly number[];
  readonly w: readonly number[];
  /** Whether a constant is fitted. If so, v has a weighted mean of zero. */
  readonly baseline: boolean;
}

/** x = least + span·u, and y = level + size·v. */
export interface Standardized extends Points {
  readonly least: number;
  readonly span: number;
  readonly level: number;
  readonly size: number;
}

/** Rows without weight are left out, and so are those with x = −∞, the logarithm of zero. */
export function standardize({ x, y, weights }: Scatterplot, baseline: boolean): Standardized {
  const u = new Array<number>(x.length);
  const v = new Array<number>(x.length);
  const w = new Array<number>(x.length);
  let n = 0;
  let least = Infinity;
  let greatest = -Infinity;
  let total = 0;
  for (let i = 0; i < x.length; i++) {
    const weight = weights ? weights[i] : 1;
    if (weight === 0 || x[i] === -Infinity) continue;
    if (x[i] < least) least = x[i];
    if (x[i] > greatest) greatest = x[i];
    u[n] = x[i];
    v[n] = y[i];
    total += w[n++] = weight;
  }
  if (n < x.length) u.length = v.length = w.length = n;
  const span = greatest - least;
  if (!(span > 0)) throw new NumericalError("x takes too few values to show the shape of a curve");

  let level = 0;
  let size = 0;
  for (let i = 0; i < n; i++) {
    w[i] /= total;
    if (baseline) level += w[i] * v[i];
  }
  for (let i = 0; i < n; i++) size = Math.max(size, Math.abs(v[i] - level));
  size ||= 1;
  for (let i = 0; i < n; i++) {
    u[i] = (u[i] - least) / span;
    v[i] = (v[i] - level) / size;
  }
  return { u, v, w, baseline, least, span, level, size };
}

/** The same rows against log x. */
export function logarithmic({ x, y, weights }: Scatterplot, model: string): Scatterplot {
  const logs = new Float64Array(x.length);
  for (let i = 0; i < x.length; i++) {
    if (x[i] < 0 && weights?.[i] !== 0)
      throw new NumericalError(`${model} needs x to be positive or zero, got ${x[i]}`);
    logs[i] = Math.log(x[i]);
  }
  return { x: logs, y, weights };
}

/** Whether x = 0 is within one span of the data, so that a curve's value there means something. */
export const isNearZero = ({ least, span }: Standardized): boolean =>
  least <= span && least >= -2 * span;
