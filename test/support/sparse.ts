// Designs with enough terms to be sparse, and the ways in which their data can be awkward.

import { bspline, categorical, concat, linear, on, polynomial, tensor } from "./bases.js";
import { range } from "./numbers.js";
import { Random } from "./random.js";
import { rankedFit } from "./ranked.js";

/** The columns of x: two places in [0, 1], three factors and two covariates. */
export const [T, U, G, H, K, A, B] = range(7);
export const LEVELS = { [G]: 14, [H]: 11, [K]: 3 };

export const spline = (column, degree, spans) =>
  on(
    column,
    bspline(
      degree,
      range(spans - 1).map((k) => (k + 1) / spans),
      [0, 1],
    ),
  );
export const factor = (column) => on(column, categorical(range(LEVELS[column])));
const covariate = (column) => on(column, linear());
const line = (column) => on(column, polynomial(1));

export const DESIGNS = {
  "a spline": spline(T, 3, 14),
  "a broken line": spline(T, 1, 14),
  steps: spline(T, 0, 14),
  "a factor": factor(G),
  "a spline and covariates": concat(spline(T, 3, 14), covariate(A), covariate(B)),
  "covariates around a spline": concat(covariate(A), spline(T, 2, 14), covariate(B)),
  "a line and a spline": concat(line(A), spline(T, 3, 14)),
  "a factor and covariates": concat(factor(G), covariate(A), covariate(B)),
  "covariates and a factor": concat(covariate(A), covariate(B), factor(G)),
  "a parabola and a factor": concat(on(A, polynomial(2)), factor(G)),
  "a line for each level": tensor(factor(G), line(A)),
  "a factor for each power": tensor(line(A), factor(G)),
  "a factor and its slopes": concat(factor(G), tensor(factor(G), covariate(A))),
  "slopes and their factor": concat(tensor(covariate(A), factor(G)), factor(G), covariate(B)),
  "two factors": concat(factor(G), factor(H)),
  "two factors, the smaller first": concat(factor(H), covariate(A), factor(G)),
  "a factor and a spline": concat(factor(G), spline(T, 3, 14)),
  "a spline and a factor": concat(spline(T, 2, 14), covariate(A), factor(H)),
  "crossed factors": tensor(factor(K), factor(H)),
  "a curve for each level": tensor(factor(K), spline(T, 2, 8)),
  "levels for each piece": tensor(spline(T, 1, 8), factor(K)),
  "a varying slope": tensor(spline(T, 2, 10), line(A)),
  "a surface": tensor(spline(T, 2, 4), spline(U, 1, 4)),
};

const each = (change) => (data, random) => data.x.forEach((row, j) => change(row, random, j, data));
const weigh = (weight) => (data, random) =>
  (data.weights = data.x.map((row) => weight(row, random)));
const squeeze = (low, high) => each((row) => (row[T] = low + (high - low) * row[T]));
const rescale = (data, change) => (data.y = data.y.map(change));

/** Each changes some rows in place. */
export const TWISTS = {
  "plain rows": () => {},
  "sorted rows": (data) => data.x.sort((a, b) => a[T] - b[T]),
  weights: weigh((_, random) => random.integer(0, 9) * random.uniform()),
  "graded weights": weigh((_, random) => 10 ** random.uniform(-12, 12)),
  "weights graded by level": weigh((row) => 10 ** (row[G] - 7)),
  "a light reference": weigh((row) => (row[G] === 0 || row[T] < 0.08 ? 1e-12 : 1)),
  "empty spans": each((row) => row[T] > 0.3 && row[T] < 0.7 && (row[T] *= 0.4)),
  "empty first spans": squeeze(0.31, 1),
  "empty last spans": squeeze(0, 0.69),
  "spans with too few points": each(
    (row) => row[T] < 0.6 && (row[T] = Math.round(row[T] * 7) / 7.3),
  ),
  "an empty level": each((row) => row[G] === 5 && (row[G] = 6)),
  "an empty reference": each((row) => [G, H].forEach((k) => (row[k] ||= 1))),
  "empty cells": each((row) => row[K] === 1 && row[H] % 4 === 2 && row[H]--),
  "empty reference cells": each((row) => {
    if (row[K] === 0 && row[H] === 4) row[H]++;
    if (row[K] === 2 && row[H] === 0) row[H]++;
  }),
  "an empty corner": each((row) => row[T] < 0.5 && (row[U] = 0.5 + row[U] / 2)),
  singletons: each((row, _, j) => (row[G] = j < 3 ? 4 * j : row[G] % 4 ? row[G] : 13)),
  "nested factors": each((row) => (row[H] = (row[G] * 3) % LEVELS[H])),
  "disconnected factors": each((row) => (row[H] = 2 * (row[H] % 5) + (row[G] % 2))),
  "a column constant within levels": each((row) => (row[A] = Math.sin(row[G] + 1))),
  "a column nearly constant within levels": each(
    (row) => (row[A] = Math.sin(row[G] + 1) + 1e-8 * row[A]),
  ),
  "a column that the spline spans": each((row) => (row[A] = row[T])),
  "a column in two units": each((row) => (row[B] = 1.8 * row[A] + 32)),
  "covariates far from zero": each((row) => ([row[A], row[B]] = [row[A] + 1e5, row[B] - 1e9])),
  "y far from zero": (data) => rescale(data, (y) => y + 1e9),
  "levels far apart": (data) => rescale(data, (y, j) => y + 1e8 * data.x[j][G]),
  "huge units": (data) => {
    each((row) => ([row[A], row[B]] = [row[A] * 1e60, row[B] * 1e200]))(data);
    rescale(data, (y) => y * 1e140);
  },
  "tiny units": (data) => {
    each((row) => ([row[A], row[B]] = [row[A] * 1e-60, row[B] * 1e-200]))(data);
    rescale(data, (y) => y * 1e-140);
  },
};

export function randomRows(random, n) {
  return range(n).map(() => [
    random.uniform(),
    random.uniform(),
    ...[G, H, K].map((k) => random.integer(0, LEVELS[k] - 1)),
    ...random.vector(2),
  ]);
}

/** Rows with these twists, their terms, and the oracle's fit to them. */
export function sparseProblem({ basis, terms }, twists, seed, n = 150) {
  const random = new Random(seed);
  const x = randomRows(random, n);
  const y = x.map((row) => Math.sin(5 * row[T]) + row[G] / 5 + row[A] + random.normal());
  const data = { x, y, weights: undefined };
  for (const twist of twists) TWISTS[twist](data, random);
  const F = x.map(terms);
  return { ...data, basis, terms, F, truth: rankedFit(F, data.y, data) };
}

/** The rows so many times over, as a large problem whose answer is still known. */
export function repeated({ x, y, weights, F, ...rest }, copies) {
  const repeat = (rows) => rows && range(copies).flatMap(() => rows);
  const truth = rankedFit(F, y, { weights, copies });
  return { ...rest, x: repeat(x), y: repeat(y), weights: repeat(weights), F: repeat(F), truth };
}

/** Whether a fit came from the sparse solver. A small problem may not, whatever its design. */
export function isSparse(result) {
  const { model, sparse } = result.toJSON();
  return model.storage === "sparse" && sparse !== null;
}
