// The degrees of freedom that three or more absorbed factors take.

import { fit } from "gramfit";
import { expect, test } from "vitest";
import { expectEach } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { Random } from "../support/random.js";

/** Given a source of random levels below some size, the levels of a row. */
const DESIGNS = {
  "age, period and cohort": (draw, a = draw(9), p = draw(7)) => [a, p, p - a],
  "those with a second trend": (draw, a = draw(9), p = draw(7)) => [p + a, a, p, p - a],
  "people, years and ages": (draw, who = draw(30), year = draw(6)) => [who, year, year - (who % 5)],
  "pairs, and each side by year": (draw, i = draw(5), j = draw(5), t = draw(4)) => [
    5 * i + j,
    4 * i + t,
    4 * j + t,
  ],
  "one nested in each of two": (draw, a = draw(20), b = draw(12)) => [a % 3, a, b, b % 4],
  "one that is nested in each of two by halves": (
    draw,
    a = draw(10),
    b = draw(10),
    h = draw(2),
  ) => [10 * h + a, 10 * h + b, h ? a % 3 : 3 + (b % 3)],
  "a crowd beside a trend": (draw, a = draw(12), b = draw(12)) =>
    draw(3) ? [a, b, draw(12)] : [20 + (a % 4), 20 + (b % 4), 20 + (a % 4) + (b % 4)],
};

function table(random, rows, design) {
  const levels = range(rows).map(() => design((size) => random.integer(0, size - 1)));
  const names = levels[0].map((_, f) => `f${f}`);
  const data = {
    x: random.vector(rows),
    y: random.vector(rows),
    by: range(rows).map((i) => i % 11),
  };
  names.forEach((name, f) => (data[name] = levels.map((own) => own[f])));
  return {
    absorbed: (options) => fit(`y ~ x | ${names.join(" + ")}`, data, options),
    written: (options) => fit(`y ~ factor(${names.join(") + factor(")}) + x`, data, options),
  };
}

test.each(Object.keys(DESIGNS))("%s have the errors of the model written out", (name) => {
  const { absorbed, written } = table(new Random(1), 900, DESIGNS[name]);
  for (const standardErrors of [undefined, "hc1", { cluster: "by" }]) {
    const [own, whole] = [absorbed({ standardErrors }), written({ standardErrors })];
    expect(own.residualDegreesOfFreedom).toBe(whole.residualDegreesOfFreedom);
    expectEach(own.residualStandardDeviation, whole.residualStandardDeviation, 1e-10);
    expectEach(own.standardErrors, whole.standardErrors.slice(-1), 1e-10);
  }
});

test("so do few rows of those, and of unrelated factors, down to no degree of freedom", () => {
  const random = new Random(2);
  const unrelated = [3, 4, 5].map((count) => (draw) => range(count).map(() => draw(60 / count)));
  const designs = [...Object.values(DESIGNS), ...unrelated];
  for (let trial = 0; trial < 200; trial++) {
    const { absorbed, written } = table(random, random.integer(20, 90), designs[trial % 10]);
    const [own, whole] = [absorbed(), written()];
    expect(own.residualDegreesOfFreedom).toBe(whole.residualDegreesOfFreedom);
    expect(own.residualSumOfSquares).toBeCloseTo(whole.residualSumOfSquares, 9);
  }
});

test("thousands of levels that mix well lose two, and one more for a trend beside them", () => {
  const { absorbed } = table(new Random(3), 60_000, (draw, a = draw(20), p = draw(20)) =>
    draw(6) ? range(3).map(() => draw(2000)) : [-1 - a, -1 - p, -1 - a - p],
  );
  expect(absorbed().residualDegreesOfFreedom).toBe(60_000 - 1 - (6000 - 2) - (20 + 20 + 39 - 3));
});
