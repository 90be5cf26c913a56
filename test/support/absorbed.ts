// Panels of data with absorbed factors, and their models written out.

import { dot, range, transpose } from "./numbers.js";
import { exactFit } from "./oracle.js";

const distinct = (column) => [...new Set(column)].sort((a, b) => a - b);

/** For each pattern of links, the two levels of row i. */
export const LINKS = {
  mixed: (random, _i, _n, a, b) => [random.integer(0, a - 1), random.integer(0, b - 1)],
  /** Each level of the first factor meets two neighbours of the second. */
  chain: (random, i, n, a, b) => {
    const own = Math.floor((i * a) / n);
    return [own, Math.floor((own * (b - 1)) / a) + (i % 2)];
  },
  /** Two halves that share nothing. */
  apart: (random, i, _n, a, b) =>
    [a, b].map((size) => 2 * random.integer(0, size / 2 - 1) + (i % 2)),
  /** The same, but for the first row. */
  bridge: (random, i, n, a, b) => (i === 0 ? [0, 1] : LINKS.apart(random, i, n, a, b)),
};

/** Columns u and v that lean on the factors a and b, and a y that has effects of both. */
export function panel(random, link, { rows, a, b, noise = 1 }) {
  const pairs = range(rows).map((i) => LINKS[link](random, i, rows, a, b));
  const [first, second] = [0, 1].map((f) => pairs.map((pair) => pair[f]));
  const lean = (k) => pairs.map(([i, j]) => Math.sin(k * i) + Math.cos(k * j) + random.normal());
  const [u, v] = [lean(1), lean(2)];
  const y = pairs.map(([i, j], row) => 2 * u[row] + 3 * Math.cos(i) - j + noise * random.normal());
  return { x: { u, v, a: first, b: second }, y };
}

/** The exact fit to those columns that do not depend on earlier ones. */
function exactRanked(columns, y, weights, kept = [...columns.keys()]) {
  try {
    return { kept, ...exactFit(transpose(kept.map((k) => columns[k])), y, { weights }) };
  } catch (error) {
    const [, dependent] = /column (\d+) is exactly dependent/.exec(error.message);
    return exactRanked(columns, y, weights, kept.toSpliced(Number(dependent), 1));
  }
}

/** The exact fit with an indicator for each level first, so that the columns give way to them. Its fields are the columns' alone. */
export function writtenOut(columns, factors, y, weights) {
  const indicators = factors.flatMap((own, f) =>
    distinct(own)
      .slice(f > 0 ? 1 : 0)
      .map((level) => own.map((value) => Number(value === level))),
  );
  const all = [...indicators, ...columns];
  const { kept, ...truth } = exactRanked(all, y, weights);
  const places = columns.map((_, k) => kept.indexOf(indicators.length + k));
  const own = (key) => [key, places.map((place) => truth[key][place] ?? 0)];
  return {
    ...truth,
    ...Object.fromEntries(["coefficients", "standardErrors", "columnNorms"].map(own)),
    aliased: [...columns.keys()].filter((k) => places[k] < 0),
    fitted: transpose(kept.map((k) => all[k])).map((row) => dot(row, truth.coefficients)),
  };
}
