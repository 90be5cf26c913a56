// One small problem of each form, with the matrices that define it: observation j has y = F·β + error of weight W.

import { blockDesign, polynomial } from "gramfit";
import { range } from "./numbers.js";

const identity = (q) => range(q).map((a) => range(q).map((b) => Number(a === b)));

export const FORMS = ["one output", "separate outputs", "a metric", "blocks", "a vector basis"];

export function problemOf(form, random, n) {
  const q = form === "one output" ? 1 : 2;
  const vector = form === "a vector basis";
  const x = range(n).map(() => (vector ? random.vector(6) : [random.uniform(2, 6)]));
  const y = x.map(([value]) => range(q).map((o) => 10 * o + (o + 1) * value + random.normal()));
  const weights = x.map(() => random.uniform(0.2, 5));
  const metric = form === "a metric" || vector ? random.semidefinite(q) : undefined;
  const weightBlocks = form === "blocks" ? x.map(() => random.semidefinite(q)) : undefined;
  const matrixOf = (row) =>
    vector
      ? [row.slice(0, 3), row.slice(3)]
      : identity(q).map((unit) => range(3).flatMap((k) => unit.map((one) => one * row[0] ** k)));
  return {
    x,
    y: q === 1 ? y.flat() : y,
    model: { basis: vector ? blockDesign({ outputs: q }) : polynomial(2), metric },
    weighting: { weights, weightBlocks },
    pooled: Boolean(metric ?? weightBlocks),
    observations: x.map((row, j) => ({
      F: matrixOf(row),
      y: y[j],
      W: (weightBlocks?.[j] ?? metric ?? identity(q)).map((entries) =>
        entries.map((entry) => entry * weights[j]),
      ),
    })),
  };
}

/** The arguments of `fit` for the rows that pass a test. */
export function subset({ x, y, model, weighting }, keep, options) {
  const some = (rows) => rows?.filter((_, j) => keep(j));
  return [
    some(x),
    some(y),
    {
      ...model,
      weights: some(weighting.weights),
      weightBlocks: some(weighting.weightBlocks),
      ...options,
    },
  ];
}

/** rᵀWr for some observation and predictions: one sum if pooled, otherwise one for each output. */
export function squaresOf({ observations, pooled }, j, predicted) {
  const { y, W } = observations[j];
  const r = y.map((value, o) => value - predicted[o]);
  const shares = W.map((row, a) => r[a] * row.reduce((sum, entry, b) => sum + entry * r[b], 0));
  return pooled ? [shares.reduce((sum, share) => sum + share)] : shares;
}
