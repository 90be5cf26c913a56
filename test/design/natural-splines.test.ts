import fc from "fast-check";
import { Accumulator, bspline, concat, Fit, fit, polynomial } from "gramfit";
import { expect, test } from "vitest";
import { natural } from "../support/bases.js";
import { add, exact, multiply, ratio, subtract, ZERO, divide } from "../support/dyadic.js";
import { expectClose, expectPromise } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

/** The textbook basis of the same space, which knows nothing of B-splines: 1, x and differences of truncated cubes. */
function truncatedPowers(breaks, x) {
  const cube = (knot) => {
    const gap = x > knot ? subtract(exact(x), exact(knot)) : ZERO;
    return multiply(gap, multiply(gap, gap));
  };
  const last = breaks.at(-1);
  const d = breaks
    .slice(0, -1)
    .map((knot) => divide(subtract(cube(knot), cube(last)), subtract(exact(last), exact(knot))));
  return [exact(1), exact(x), ...d.slice(0, -1).map((own) => subtract(own, d.at(-1)))];
}

function problem(count) {
  const random = new Random(count);
  const x = range(41 + 4 * count).map(
    (j, _, { length }) => -0.2 + (1.4 * (j + random.uniform())) / length,
  );
  const knots = range(count).map((k) => (k + 1 + random.uniform(-0.3, 0.3)) / (count + 1));
  return { x, knots, y: x.map((t) => Math.sin(6 * t) + 0.1 * random.normal()) };
}

test.each([0, 1, 2, 3, 4, 5, 8])(
  "%i knots span the natural splines, also beyond the domain",
  (count) => {
    const { x, y, knots } = problem(count);
    const F = x.map((t) => truncatedPowers([0, ...knots, 1], t));
    const c = exactFit(F, y).coefficients;
    const result = fit(x, y, { basis: bspline({ knots, domain: [0, 1], natural: true }) });
    expect(result.terms).toEqual(range(count + 2).map((k) => `N${k}(x)`));
    const values = F.map((row) =>
      ratio(row.reduce((sum, term, k) => add(sum, multiply(term, exact(c[k]))), ZERO)),
    );
    expectClose(result.predict(x), values, 1e-12);
    expect([...result.predict([-1e9, -0.1, 1.1, 1e200], { derivative: 2 })]).toEqual([0, 0, 0, 0]);
  },
);

test.each([0, 1, 2, 3, 4, 20])("%i knots keep the accuracy promise when refined", (count) => {
  const { x, y, knots } = problem(count);
  const { basis, terms } = natural(knots, [0, 1]);
  const weights = x.map((t) => 2 + t);
  const truth = exactFit(
    x.map((t) => terms([t])),
    y,
    { weights },
  );
  expectPromise(fit(x, y, { basis, weights, refine: true }), truth);
});

test("a knot at each inner point gives the natural interpolant", () => {
  // Through these the second derivatives at the points are 0, −4, 4 and 0.
  const result = fit([0, 1, 2, 3], [0, 1, 0, 1], { basis: bspline({ knots: 2, natural: true }) });
  expect(result.learned[0].knots).toEqual([1, 2]);
  expectClose(result.predict([0, 1, 2, 3], { derivative: 2 }), [0, -4, 4, 0], 1e-14);
  expectClose(result.predict([-3, 0.5, 1.5, 6]), [-5, 0.75, 0.5, 6], 1e-14);
});

test("knots on the boundary add nothing, and their terms are dropped", () => {
  const { x, y } = problem(2);
  const spline = (knots) => bspline({ knots, domain: [0, 1], natural: true });
  for (const inner of [[], [0.5], [0.3, 0.3, 0.6], range(30).map((k) => (k + 1) / 31)]) {
    const expected = fit(x, y, { basis: spline(inner) }).predict(x);
    const basis = spline([0, 0, ...inner, 1]);
    for (const result of [basis, concat(polynomial(0), basis)].map((basis) =>
      fit(x, y, { basis }),
    )) {
      expect(result.aliased).toHaveLength(3);
      expectClose(result.predict(x), expected, 1e-12);
    }
  }
});

test("knots chosen by count are supported by tied data, and magnify nothing between the points", () => {
  const repeats = fc.array(fc.constantFrom(1, 1, 1, 2, 3, 40), {
    minLength: 2,
    maxLength: 50,
    size: "max",
  });
  fc.assert(
    fc.property(fc.nat(40), repeats, (knots, repeats) => {
      const x = [0, ...repeats.flatMap((times, site) => Array(times).fill(site))];
      const weights = x.map((site) => 1 / repeats[site]);
      const result = fit(
        x,
        x.map((site) => (-1) ** site),
        { basis: bspline({ knots, natural: true }), weights },
      );
      expect(result.rank).toBe(Math.min(knots + 2, repeats.length));
      const curve = result.predict(range(8 * (repeats.length - 1)).map((j) => j / 8));
      expect(Math.max(...curve.map(Math.abs))).toBeLessThan(4);
    }),
  );
});

test("`natural` is stored only when true, and tells two splines apart", () => {
  const { x, y, knots } = problem(3);
  const [unsaid, no, yes] = [undefined, false, true].map((natural) => ({
    basis: bspline({ knots, domain: [0, 1], natural }),
  }));
  expect(JSON.stringify(fit(x, y, no))).not.toContain("natural");
  expect(Fit.fromJSON(JSON.stringify(fit(x, y, unsaid)), no).terms).toHaveLength(7);
  expect(fit(x, y, yes).terms).toHaveLength(5);
  expect(() => new Accumulator(no).add(x, y).merge(new Accumulator(yes).add(x, y))).toThrow(
    "natural",
  );
});

test("refuses another degree, and a `natural` that is no boolean", () => {
  expect(() => bspline({ knots: 2, degree: 2, natural: true })).toThrow("degree must be 3, got 2");
  expect(() => bspline({ knots: 2, natural: "yes" })).toThrow("natural must be one of true, false");
});
