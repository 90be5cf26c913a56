// Each built-in basis beside its definition, as a function from a row of x to terms of 300 bits.

import * as gramfit from "gramfit";
import { add, divide, exact, multiply, negate, subtract, ZERO } from "./dyadic.js";
import { range } from "./numbers.js";
import { powers } from "./oracle.js";

const ONE = exact(1);
const times = (k, a) => multiply(exact(k), a);
const gap = (a, b) => subtract(exact(a), exact(b));

export const polynomial = (degree) => ({
  basis: gramfit.polynomial(degree),
  terms(row) {
    const columns = row.map((x) => powers(x, degree));
    const of = (total, [own, ...rest]) =>
      rest.length === 0
        ? [own[total]]
        : range(total + 1).flatMap((left) =>
            of(left, rest).map((term) => multiply(own[total - left], term)),
          );
    return range(degree + 1).flatMap((total) => of(total, columns));
  },
});

const classical =
  (name, next) =>
  (degree, [low, high]) => ({
    basis: gramfit[name](degree, { domain: [low, high] }),
    terms([x]) {
      const s = divide(add(gap(x, low), gap(x, high)), gap(high, low));
      const values = [ONE, s];
      for (let k = 1; k < degree; k++) values.push(next(k, multiply(s, values[k]), values[k - 1]));
      return values.slice(0, degree + 1);
    },
  });
export const chebyshev = classical("chebyshev", (_, product, older) =>
  divide(subtract(times(2, product), older), ONE),
);
export const legendre = classical("legendre", (k, product, older) =>
  divide(subtract(times(2 * k + 1, product), times(k, older)), exact(k + 1)),
);

const PI = divide(
  { n: 314159265358979323846264338327950288419716939937510582097494459230781640628620899n, e: 0 },
  { n: 10n ** 80n, e: 0 },
);

function cosineAndSine(angle) {
  const sums = [ZERO, ZERO];
  for (let k = 0, term = ONE; k < 110; k++) {
    sums[k % 2] = add(sums[k % 2], k % 4 < 2 ? term : negate(term));
    term = divide(multiply(term, angle), exact(k + 1));
  }
  return sums.map((sum) => divide(sum, ONE));
}

export const fourier = (period, harmonics) => ({
  basis: gramfit.fourier({ period, harmonics }),
  // The remainder of two doubles is exact.
  terms: ([x]) => [
    ONE,
    ...range(harmonics).flatMap((k) =>
      cosineAndSine(divide(times(2 * k + 2, times(x % period, PI)), exact(period))),
    ),
  ],
});

export const bspline = (degree, knots, [low, high]) => ({
  basis: gramfit.bspline({ degree, knots, domain: [low, high] }),
  terms([x]) {
    const t = [...Array(degree + 1).fill(low), ...knots, ...Array(degree + 1).fill(high)];
    const span = degree + knots.filter((knot) => knot <= x).length;
    const ramp = (from, to, value) =>
      from === to ? ZERO : divide(multiply(gap(x, from), value), gap(to, from));
    const B = (i, k) =>
      k === 0
        ? exact(Number(i === span))
        : add(ramp(t[i], t[i + k], B(i, k - 1)), ramp(t[i + k + 1], t[i + 1], B(i + 1, k - 1)));
    return range(knots.length + degree + 1).map((i) => B(i, degree));
  },
});

/** The second B-spline from each end is shared between its neighbours, and tangents continue the ends. */
export function natural(knots, [low, high]) {
  const { terms: splines } = bspline(3, knots, [low, high]);
  const last = knots.length + 1;
  const breaks = [low, ...knots, high];
  // For each end: its function, the next one, and the sum of the distances to the next two knots.
  const ends = [
    [0, 1],
    [last, last - 1],
  ].map(([end, next]) => {
    const near = gap(breaks[next], breaks[end]);
    const far = last > 1 ? gap(breaks[2 * next - end], breaks[end]) : times(2, near);
    return { end, next, near, sum: add(near, far) };
  });
  return {
    basis: gramfit.bspline({ knots, domain: [low, high], natural: true }),
    terms([x]) {
      const all = splines([Math.min(Math.max(x, low), high)]);
      const own = [all[0], ...all.slice(2, -2), all.at(-1)];
      for (const { end, next, near, sum } of ends) {
        const beyond = (end === 0 ? x < low : x > high) ? times(3, gap(x, breaks[end])) : ZERO;
        const share = divide(add(multiply(near, all[end + 1]), beyond), sum);
        own[end] = add(own[end], subtract(all[end + 1], share));
        own[next] = add(own[next], share);
      }
      return own;
    },
  };
}

export const categorical = (levels) => ({
  basis: gramfit.categorical({ levels }),
  terms: ([x]) => levels.map((level, k) => exact(Number(k === 0 || x === level))),
});

export const linear = () => ({
  basis: gramfit.linear(),
  terms: (row) => row.map(exact),
  constant: false,
});

export const on = (column, { basis, terms, ...rest }) => ({
  ...rest,
  basis: gramfit.on(column, basis),
  terms: (row) => terms([row[column]]),
});

export function concat(...members) {
  const first = members.findIndex(({ constant = true }) => constant);
  return {
    basis: gramfit.concat(...members.map(({ basis }) => basis)),
    terms: (row) =>
      members.flatMap(({ terms, constant = true }, k) =>
        terms(row).slice(Number(constant && k > first)),
      ),
  };
}

export const tensor = (a, b) => ({
  basis: gramfit.tensor(a.basis, b.basis),
  terms: (row) =>
    a.terms(row).flatMap((left) => b.terms(row).map((right) => multiply(left, right))),
  constant: a.constant !== false && b.constant !== false,
});

const T = 1.7e12;
const DAY = 864e5;
const LEVELS = ["b", "a", 3];

/** Rows of a timestamp, a number near 100, a level and a number near 0, the first of them rising. */
export const mixedRows = (random, n) =>
  range(n).map((j) => [
    Math.round(T + (10 * DAY * (j + random.uniform())) / n),
    random.uniform(99, 102),
    LEVELS[random.integer(0, 2)],
    random.normal(),
  ]);

const spline = () => on(1, bspline(2, [100, 100.7], [99, 102]));

/** Bases for those rows. */
export const DEFINED = {
  chebyshev: on(0, chebyshev(7, [T, T + 10 * DAY])),
  "chebyshev on a far wider domain": on(1, chebyshev(6, [0, 1000])),
  legendre: on(3, legendre(6, [-1.1, 3])),
  fourier: on(0, fourier(DAY * 1.0027, 3)),
  "fourier on a sliver of its period": on(1, fourier(365.25, 2)),
  "bspline with a double knot": on(
    0,
    bspline(3, [T + 2 * DAY, T + 5 * DAY, T + 5 * DAY], [T, T + 10 * DAY]),
  ),
  "bspline of degree 0": on(3, bspline(0, [-0.3, 0.4], [-1, 1])),
  "bspline beyond its domain": on(3, bspline(1, [0.1], [-1, 1])),
  "natural spline": on(
    0,
    natural(
      [2, 3.7, 5, 5, 7.1].map((day) => T + day * DAY),
      [T, T + 10 * DAY],
    ),
  ),
  "natural spline beyond its domain": on(3, natural([-0.3, 0.4], [-0.9, 1.1])),
  "natural spline with one knot": on(3, natural([0.1], [-0.9, 1.1])),
  "natural spline without knots": concat(on(1, polynomial(1)), on(3, natural([], [-0.9, 1.1]))),
  categorical: on(2, categorical(LEVELS)),
  "polynomial in three predictors": {
    basis: gramfit.on([0, 1, 3], gramfit.polynomial(2)),
    terms: ([a, b, , c]) => polynomial(2).terms([a, b, c]),
  },
  "trend and seasons": concat(on(0, polynomial(2)), on(0, fourier(DAY, 2))),
  "a spline first": concat(
    spline(),
    on(0, linear()),
    on(2, categorical(LEVELS)),
    on(3, polynomial(2)),
  ),
  "a spline later": concat(on(3, linear()), on(2, categorical(LEVELS)), spline()),
  "a curve for each level": tensor(on(2, categorical(LEVELS)), on(0, polynomial(2))),
  "a spline times a line": tensor(spline(), on(0, polynomial(1))),
  "an interaction": concat(
    on(0, polynomial(1)),
    tensor(on(3, linear()), on(1, legendre(2, [99, 102]))),
  ),
};
