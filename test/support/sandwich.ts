// The sandwich estimators by their definitions, from the influences that the oracle finds at 300 bits.

import { exactFit } from "./oracle.js";
import { dot, range, sum } from "./numbers.js";

const outer = (k, pairs) =>
  range(k).map((a) => range(k).map((b) => sum(pairs.map(([w, u, v]) => w * u[a] * v[b]))));

/** The covariance of some combinations of a `rankedFit`'s coefficients. Clusters are a list of columns. */
export function sandwich(truth, combinations, errors) {
  const rows = truth.influences(combinations);
  const [n, k, freedom] = [rows.length, combinations.length, truth.residualDegreesOfFreedom];
  if (typeof errors === "string") {
    const weight = (h) =>
      ({ hc0: 1, hc1: n / freedom, hc2: 1 / (1 - h), hc3: (1 - h) ** -2 })[errors];
    return outer(
      k,
      rows.map(({ leverage, moves }) => [weight(leverage), moves, moves]),
    );
  }
  const { lags, cluster } = errors;
  if (!cluster) {
    const pairs = rows.flatMap(({ moves }, i) =>
      range(2 * lags + 1)
        .map((l) => l - lags)
        .filter((l) => rows[i + l])
        .map((l) => [((1 - Math.abs(l) / (lags + 1)) * n) / freedom, moves, rows[i + l].moves]),
    );
    return outer(k, pairs);
  }
  const totals = (columns) => {
    const groups = new Map();
    for (const { row, moves } of rows) {
      const key = JSON.stringify(columns.map((column) => column[row]));
      groups.set(
        key,
        moves.map((move, a) => move + (groups.get(key)?.[a] ?? 0)),
      );
    }
    return [...groups.values()];
  };
  const ways = cluster.map((column) => totals([column]));
  const fewest = Math.min(...ways.map(({ length }) => length));
  const factor = ((fewest / (fewest - 1)) * (n - 1)) / freedom;
  const both = cluster.length > 1 ? totals(cluster) : [];
  return outer(k, [...ways.flat().map((u) => [factor, u, u]), ...both.map((u) => [-factor, u, u])]);
}

export const rootsOfDiagonal = (matrix) => matrix.map((row, k) => Math.sqrt(row[k]));

export const unitRows = (m) => range(m).map((a) => range(m).map((b) => Number(a === b)));

/** dᵀV⁻¹d/k */
export const waldF = (d, covariance) => dot(d, exactFit(covariance, d).coefficients) / d.length;
