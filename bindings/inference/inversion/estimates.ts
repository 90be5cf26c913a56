// The x at which the model gives each y, if there is just one in its domain.

import { generate, positionsWhere } from "../../core/arrays.js";
import { Minima } from "./minima.js";
import type { UnivariateModel } from "./model.js";
import { findRoots, type Residuals } from "./roots.js";
import { canSplit, roundingAt, trace, type Trace } from "./trace.js";

/** Rounding blurs a double root over about 1e-7 of the domain. A model that stays at y for this share of it is flat. */
const FLAT = 1e-3;

/** Rounding leaves far less than this share of the values' size. A residual beyond it, and beyond the spacing of x, is a jump. */
const JUMP = 2 ** -26;

/** NaN where there is none, or several. */
export function estimate(
  model: UnivariateModel,
  start: Float64Array,
  y: Float64Array,
): Float64Array {
  const traced = trace((x) => [model.values(x)], start, model.domain);
  const { nodes, scale } = traced;
  const [values] = traced.curves;
  const locate = locator(traced);
  const places = generate(y.length, (row) => locate(y[row]));
  const x = generate(y.length, (row) => (Number.isInteger(places[row]) ? nodes[places[row]] : NaN));

  const rows = positionsWhere(y.length, (row) => !Number.isInteger(places[row]) && places[row] > 0);
  const cell = (i: number): number => Math.floor(places[rows[i]]);
  const [roots, ends] = [0, 1].map((side) => generate(rows.length, (i) => nodes[cell(i) + side]));
  const misses: Residuals = (at, own) => {
    const fitted = model.values(at);
    for (let i = 0; i < at.length; i++) fitted[i] -= y[own[i]];
    return fitted;
  };
  const residuals = findRoots(misses, rows, roots, ends);
  for (let i = 0; i < rows.length; i++) {
    const k = cell(i);
    const slope = (values[k + 1] - values[k]) / (nodes[k + 1] - nodes[k]);
    const spacing = Math.abs(slope * Number.EPSILON * roots[i]);
    if (Math.abs(residuals[i]) <= JUMP * Math.max(scale, Math.abs(y[rows[i]])) + spacing)
      x[rows[i]] = roots[i];
  }
  return x;
}

/**
 * Returns a function that tells where a traced curve takes a value: k for node k, k + ½ for the cell after it, and
 * NaN unless there is just one such place. A node counts if it is within rounding, so that neither an end of
 * the domain nor a double root is lost.
 */
function locator(traced: Trace): (y: number) => number {
  const { nodes } = traced;
  const [values] = traced.curves;
  const n = nodes.length;
  const [above, below] = [new Minima(values), new Minima(values.map((value) => -value))];
  const flat = FLAT * nodes[n - 1] - FLAT * nodes[0];
  return (y) => {
    if (Number.isNaN(y)) return NaN;
    const rounding = roundingAt(y, traced);
    const [low, high] = [y - rounding, y + rounding];
    let found = NaN;
    for (let k = 0; k < n;) {
      const first = k;
      let place = NaN;
      if (values[k] > high || values[k] < low) {
        const falls = values[k] > high;
        k = falls ? above.reach(high, k, 1) : below.reach(-low, k, 1);
        // Between neighbouring doubles the curve can only have jumped.
        if (k < n && (falls ? values[k] < low : values[k] > high) && canSplit(nodes, k - 1))
          place = k - 0.5;
      } else if (Number.isNaN(values[k])) k++;
      else {
        for (place = k++; k < n && values[k] >= low && values[k] <= high; k++)
          if (Math.abs(values[k] - y) < Math.abs(values[place] - y)) place = k;
        if (nodes[k - 1] - nodes[first] > flat) return NaN;
      }
      if (Number.isNaN(place)) continue;
      if (!Number.isNaN(found)) return NaN;
      found = place;
    }
    return found;
  };
}
