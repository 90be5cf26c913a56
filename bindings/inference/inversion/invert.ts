import { gather, positionsWhere } from "../../core/arrays.js";
import { hypot } from "../../core/numbers.js";
import { bound } from "./bounds.js";
import { estimate } from "./estimates.js";
import type { UnivariateModel } from "./model.js";
import { nodesWithin } from "./nodes.js";

/** Each array has an entry for each y. All are NaN if the model gives that y nowhere in its domain, or in several places. */
export interface Inversion {
  readonly x: Float64Array;
  /** By the delta method: the deviation of y less the fitted value, over the model's slope. */
  readonly standardErrors: Float64Array;
  /** Where y first leaves the band on either side of x, within the domain or beyond. Infinite if it never does. */
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

/** @internal Without weights it inverts the confidence band, and with NaN for them, no band. */
export function invertModel(
  model: UnivariateModel,
  y: Float64Array,
  weights: Float64Array | null,
): Inversion {
  const nodes = nodesWithin(model.domain, model.terms, model.knots);
  const x = estimate(model, nodes, y);

  const rows = positionsWhere(
    y.length,
    (row) => !Number.isNaN(x[row]) && !Number.isNaN(weights?.[row]),
  );
  const found = gather(x, rows);
  const [edge, , errors] = model.band(found, weights && gather(weights, rows));
  const [slopes, sigma] = [model.slopes(found), model.sigma];
  const standardErrors = new Float64Array(y.length).fill(NaN);
  for (let i = 0; i < rows.length; i++) {
    const noise = weights ? sigma / Math.sqrt(weights[rows[i]]) : 0;
    standardErrors[rows[i]] = hypot(errors[i], noise) / Math.abs(slopes[i]);
  }

  const banded = gather(
    rows,
    positionsWhere(rows.length, (i) => !Number.isNaN(edge[i])),
  );
  return { x, standardErrors, ...bound(model, nodes, { x, y, weights }, banded) };
}
