import * as gramfit from "gramfit";
import { describe, expect, test } from "vitest";
import { DEFINED, linear, mixedRows, polynomial } from "../support/bases.js";
import { expectClose, expectPromise, expectResidual } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

const { bspline, concat, diagnose, Fit, fit, fitMany, fourier, intervals, legendre, on } = gramfit;

const offsetsOf = (groups) =>
  groups.reduce((all, { length }) => [...all, all.at(-1) + length], [0]);

/** Checks each group against exact arithmetic. Returns how many were refined. */
function expectExact({ basis, terms }, xs, ys, weights, refine) {
  const options = { basis, refine, offsets: offsetsOf(ys), weights: weights?.flat() };
  const fits = fitMany(xs.flat(), ys.flat(), options);
  return xs.filter((x, g) => {
    const truth = exactFit(x.map(terms), ys[g], { weights: weights?.[g] });
    const result = fits.get(g);
    expectPromise(result, truth);
    expectResidual(result.residualStandardDeviation, truth);
    expectClose(result.standardErrors, truth.standardErrors, 1e-10);
    return result.refined;
  }).length;
}

describe("each group keeps the promise", () => {
  test.each(Object.entries(DEFINED).filter(([name]) => !name.includes("sliver")))(
    "on %s",
    (_, defined) => {
      const random = new Random(1);
      const xs = [121, 130].map((n) => mixedRows(random, n));
      const ys = xs.map(({ length }) => random.vector(length));
      expectExact(
        defined,
        xs,
        ys,
        ys.map((y) => y.map((_, j) => (j % 9) / 4)),
      );
    },
  );

  describe.each([
    ["plain columns", linear(), 3],
    ["a plane", polynomial(1), 2],
    ["a line", polynomial(1), 1],
    ["a cubic", polynomial(3), 1],
  ])("of %s", (_, defined, columns) => {
    const draw = (random, place, noise) => {
      const xs = range(12).map((g) =>
        range(15 + g).map(() => range(columns).map(() => place(g, random.normal()))),
      );
      return [xs, xs.map((x, g) => x.map(([t]) => t + noise(g) * random.normal()))];
    };

    test.each([
      ["lie side by side", (g, t) => 1e3 + 3 * g + t, () => 1],
      ["shrink to a point", (g, t) => 0.3 + t / 3 ** g, (g) => 3 ** -g],
      ["are ever more exact", (_, t) => t, (g) => 10 ** -g],
      [
        "have one of another scale among them",
        (g, t) => (g === 5 ? 1e14 * t : t),
        (g) => (g === 5 ? 1e14 : 1),
      ],
    ])("when they %s", (_, place, noise) => {
      expectExact(defined, ...draw(new Random(2), place, noise));
    });

    test("unrefined where that is enough, unless refinement is asked for", () => {
      const [xs, ys] = draw(
        new Random(3),
        (_, t) => t,
        () => 1,
      );
      expect(expectExact(defined, xs, ys)).toBe(0);
      expect(expectExact(defined, xs, ys, undefined, true)).toBe(12);
    });
  });
});

describe.each([
  ["plain columns", gramfit.affine()],
  ["columns with no constant", gramfit.linear()],
  [
    "columns among which a group finds a constant",
    concat(on(0, gramfit.linear()), on(1, gramfit.linear())),
  ],
  ["a line", gramfit.polynomial(1), 1],
  ["a quadratic", gramfit.polynomial(2)],
  ["waves", fourier({ period: 3, harmonics: 2 }), 1],
  ["a fixed spline", bspline({ knots: [0], domain: [-1, 1] }), 1],
  ["a spline with knots of its own", bspline({ knots: 2 }), 1],
  ["polynomials on a domain of their own", legendre(3), 1],
  ["orthogonal polynomials", gramfit.orthogonal(2), 1],
])("a group of %s", (_, basis, columns = 2) => {
  test.each([false, true])(
    "is a fresh fit of its rows, with weights and missing values: %s",
    (holed) => {
      const random = new Random(4);
      // The first column of the third group is constant.
      const xs = [40, 33, 21, 4000, 2, 50].map((n, g) =>
        range(n).map(() =>
          range(columns).map((k) => (g === 2 && k === 0 ? 0.5 : random.uniform(-1, 1))),
        ),
      );
      const ys = xs.map((x) =>
        x.map(([t], j) => (holed && j % 7 === 3 ? NaN : 5 + t + random.normal())),
      );
      const ws = xs.map((x) => x.map((_, j) => (j % 5 === 4 ? 0 : random.uniform(0.5, 2))));
      const options = (weights) => (holed ? { basis, weights, missing: "omit" } : { basis });
      const fits = fitMany(xs.flat(), ys.flat(), { ...options(ws.flat()), offsets: offsetsOf(xs) });

      xs.forEach((x, g) => {
        const [found, fresh] = [fits.get(g), fit(x, ys[g], options(ws[g]))];
        const { aliased, observations, omitted, learned, terms } = fresh;
        expect(found).toMatchObject({ aliased, observations, omitted, learned, terms });
        expect(fits.degenerate.includes(g)).toBe(aliased.length > 0);
        expectClose(found.coefficients, fresh.coefficients, 1e-10);
        if (x.length === 2 || aliased.length > 0) return;
        for (const read of [
          (own) => own.rSquared,
          (own) => own.covariance(),
          (own) => gramfit.summary(own).aic,
          (own) => intervals(Fit.fromJSON(JSON.stringify(own)), x.slice(0, 3)).confidenceUpper,
          (own) => diagnose(own, x, ys[g], holed ? { weights: ws[g] } : {}).leverage.slice(0, 3),
        ])
          expectClose(read(found), read(fresh), 1e-10);
        expect(found.conditionNumber / fresh.conditionNumber).toBeGreaterThan(0.3);
        expect(found.conditionNumber / fresh.conditionNumber).toBeLessThan(3);
      });
    },
  );
});

test("a group whose x varies only by rounding is flagged, whatever its neighbours", () => {
  const x = range(40).map((j) => 2 ** 52 + (j < 20 ? j % 4 : 200 * (j - 20)));
  const [y, basis] = [new Random(5).vector(40), gramfit.polynomial(2)];
  const { rank } = fitMany(x, y, { basis, offsets: [0, 20, 40] });
  const fresh = [0, 20].map((j) => fit(x.slice(j, j + 20), y.slice(j, j + 20), { basis }).rank);
  expect([...rank]).toEqual(fresh);
  expect(rank[0]).toBeLessThan(3);
});
