// The rank rule of docs/accuracy.md and the fit to the columns that it keeps, by Gram–Schmidt at 300 bits.
// The exact oracle knows no rank, and takes seconds for the dozens of terms that make a design sparse.

import { add, divide, dot, exact, multiply, ratio, rootRatio, subtract, ZERO } from "./dyadic.js";
import { range, sum } from "./numbers.js";

const ONE = exact(1);
const rounded = (a) => (a.n === 0n ? ZERO : divide(a, ONE));
const nonzeros = (row) => row.map((v, k) => [k, exact(v)]).filter(([, { n }]) => n !== 0n);
const times = (entries, x) =>
  entries.reduce((total, [k, v]) => add(total, multiply(v, x[k] ?? ZERO)), ZERO);

/** Like `exactFit`, and with what the fit says of any row of terms. */
export function rankedFit(F, y, { weights, copies = 1 } = {}) {
  const m = F[0].length;
  const sums = range(m + 1).map(() => range(m + 1).map(() => ZERO));
  let observations = 0;
  F.forEach((row, j) => {
    const weight = multiply(exact(weights?.[j] ?? 1), exact(copies));
    if (weight.n === 0n) return;
    observations += copies;
    const entries = nonzeros([...row, y[j]]);
    for (const [a, left] of entries) {
      const weighted = multiply(weight, left);
      for (const [b, right] of entries)
        if (b <= a) sums[a][b] = add(sums[a][b], multiply(weighted, right));
    }
  });
  const columnNorms = sums.map((row, k) => rootRatio(row[k]));

  const kept = [];
  const dropped = [];
  /** The combination that leaves only column k's own part, its square, and the size that the rule compares it with. */
  const remainder = (k) => {
    const v = range(k + 1).map((i) => exact(Number(i === k)));
    for (const earlier of kept) {
      const along = dot(earlier.v, sums[k]);
      if (along.n === 0n) continue;
      const share = divide(along, earlier.square);
      earlier.v.forEach((entry, i) => (v[i] = subtract(v[i], multiply(share, entry))));
    }
    const short = v.map(rounded);
    const square = rounded(dot(short, sums[k]));
    const scale = sum(short.map((entry, i) => Math.abs(ratio(entry)) * columnNorms[i]));
    return { k, v: short, square, scale, share: rootRatio(square) / scale || 0 };
  };
  for (const k of range(m)) {
    const own = remainder(k);
    (own.share > 1e-14 ? kept : dropped).push(own);
  }

  const { v, square, share } = remainder(m);
  const squares = share > 1e-35 ? square : ZERO;
  const solution = v.slice(0, m).map(({ n, e }) => ({ n: -n, e }));
  const freedom = observations - kept.length;
  const variance = freedom > 0 ? divide(squares, exact(freedom)) : null;
  const inverse = range(m).map(() => range(m).map(() => ZERO));
  for (const own of kept) {
    for (const [i, entry] of nonzeros(own.v)) {
      const share = divide(entry, own.square);
      own.v.forEach((other, j) => (inverse[i][j] = add(inverse[i][j], multiply(share, other))));
    }
  }
  const solve = (entries) => inverse.map((row) => times(entries, row));
  const form = (entries) => times(entries, solve(entries));
  const deviation = (square) => (variance ? rootRatio(multiply(variance, square)) : NaN);
  const aliased = dropped.map(({ k }) => k);
  const isNoise = (value, k) => Math.abs(value) * columnNorms[k] < 1e-50 * columnNorms[m];
  return {
    aliased,
    /** What is left of each kept or dropped column, on the rule's scale. */
    margins: { kept: kept.map((own) => own.share), dropped: dropped.map((own) => own.share) },
    coefficients: solution.map((entry) => ratio(entry)).map((b, k) => (isNoise(b, k) ? 0 : b)),
    standardErrors: range(m).map((k) => (aliased.includes(k) ? NaN : deviation(inverse[k][k]))),
    residualSumOfSquares: ratio(squares),
    residualNorm: rootRatio(squares),
    residualDegreesOfFreedom: freedom,
    columnNorms: columnNorms.slice(0, m),
    responseNorm: columnNorms[m],
    value: (row) => ratio(times(nonzeros(row), solution)),
    standardError: (row) => deviation(form(nonzeros(row))),
    unscaledCovariance: inverse.flat().map((entry) => ratio(entry)),
    /** For each row with weight: its position, its leverage, and how its score moves the values of these rows of terms. */
    influences(combinations) {
      const directions = combinations.map((row) => solve(nonzeros(row)).map(rounded));
      return F.flatMap((row, j) => {
        const [entries, weight] = [nonzeros(row), exact(weights?.[j] ?? 1)];
        if (weight.n === 0n) return [];
        const score = multiply(weight, subtract(exact(y[j]), times(entries, solution)));
        const moves = directions.map((own) => ratio(multiply(score, times(entries, own))));
        return { row: j, leverage: ratio(multiply(weight, form(entries))), moves };
      });
    },
    /** What `diagnose` should say of the rows. */
    diagnose() {
      const rows = F.map((row, j) => {
        const [entries, weight] = [nonzeros(row), exact(weights?.[j] ?? 1)];
        const move = solve(entries).map((entry) => multiply(weight, entry));
        const leverage = times(entries, move);
        const residual = subtract(exact(y[j]), times(entries, solution));
        const free = subtract(ONE, leverage);
        const e = ratio(free) > 1e-30 ? ratio(residual, free) : NaN;
        const moves = move.map((entry) => ratio(entry) * e);
        return { leverage: ratio(leverage), square: ratio(weight) * e * e, moves };
      });
      return {
        leverage: rows.map(({ leverage }) => leverage),
        cooksDistance: rows.map(
          ({ leverage, square }) => (leverage * square) / (kept.length * ratio(variance)),
        ),
        press: copies * sum(rows.map(({ square }) => square)),
        hc3StandardErrors: range(m).map((k) =>
          aliased.includes(k)
            ? NaN
            : Math.sqrt(copies) * Math.hypot(...rows.map(({ moves }) => moves[k])),
        ),
      };
    },
    /** How far a row is from obeying the dependences, as a share of the largest terms that they could have. */
    breach(row) {
      const entries = nonzeros(row);
      const reach = sum(entries.map(([k, entry]) => Math.abs(ratio(entry)) / columnNorms[k] || 0));
      if (reach === Infinity) return 1;
      const breaches = dropped.map((own) => Math.abs(ratio(times(entries, own.v))) / own.scale);
      return Math.max(0, ...breaches.map((breach) => breach / reach || 0));
    },
  };
}
