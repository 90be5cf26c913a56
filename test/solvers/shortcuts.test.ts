// Tall problems that are too hard for one pass, and the passes that they take.

import fc from "fast-check";
import { affine, fit, linear } from "gramfit";
import { expect, test } from "vitest";
import { pose, readArguments } from "../../bindings/api/options.ts";
import { scoped } from "../../bindings/core/workspace.ts";
import { run, runPass } from "../../bindings/passes/pass.ts";
import { Reader } from "../../bindings/passes/tiles/reader.ts";
import { fitRows } from "../../bindings/solvers/linear/solve.ts";
import { expectDigits, expectPromise, expectResidual } from "../support/expect.js";
import { range } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

/** The passes over all the rows, with the bits of any shortcut. */
function passesOf(x, y, options = {}) {
  const { design, batch, strategy } = pose(readArguments("x", x, y, options));
  const passes = [];
  const answer = (request, reader) => {
    const { pass, args, reading } = request;
    if (!reading.spans) passes.push([pass.name, ...Object.values(args?.precision ?? {})].join(" "));
    return runPass(request, reader);
  };
  scoped(() => run(fitRows(design, x.length, strategy), new Reader(design, batch), answer));
  return passes;
}

const n = 7001;

test("a noisy, ill-conditioned fit reads the rows twice, and rounds its residuals", () => {
  const random = new Random(1);
  const x = random.conditioned(n, 4, 1e5);
  const y = random.response(x, 0.01);
  expect(passesOf(x, y)).toEqual(["factor", "residuals 53 78"]);
  expect(passesOf(x, y, { refine: true }).slice(0, 2)).toEqual(["factor", "residuals"]);
});

test("a fit that is exact but for rounding reads them twice, and rounds its products", () => {
  const random = new Random(2);
  const x = random.matrix(n, 4);
  expect(passesOf(x, random.response(x, 0))).toEqual(["factor", "residuals 106 53"]);
});

test("a sample that misjudges the conditioning does not choose the preconditioner", () => {
  const random = new Random(3);
  // Row 100 is not in the sample, and alone tells the columns apart.
  const x = random.conditioned(n, 2, 1e5).with(100, [1, 1]).with(101, [1, -1]);
  expect(passesOf(x, random.response(x, 0.01)).slice(0, 2)).toEqual(["factor", "statistics"]);
});

test("the shortcuts keep the promise, on repeated rows whose errors add up", () => {
  const given = fc.record({
    seed: fc.nat(),
    m: fc.integer({ min: 1, max: 19 }),
    digits: fc.integer({ min: 0, max: 8 }),
    noise: fc.constantFrom(0, 1e-12, 1e-8, 1e-4, 1, 1e3),
    centre: fc.constantFrom(null, 0, 0.3),
    spread: fc.constantFrom(0, 6),
  });
  fc.assert(
    fc.property(given, ({ seed, m, digits, noise, centre, spread }) => {
      const random = new Random(seed);
      const x = random.conditioned(41, m, 10 ** digits).map((row) => row.map((a) => a + centre));
      const F = centre === null ? x : x.map((row) => [1, ...row]);
      const y = random.response(F, noise);
      const weights = spread ? y.map(() => 10 ** random.uniform(-spread, spread)) : undefined;
      const copies = 301;
      const repeat = (values) => values && range(copies).flatMap(() => values);
      const truth = exactFit(F, y, { weights, copies });
      fc.pre(truth.inverseNorm < 1e10);
      const basis = centre === null ? linear() : affine();
      const result = fit(repeat(x), repeat(y), { basis, weights: repeat(weights) });
      expectPromise(result, truth);
      expectResidual(result.residualStandardDeviation, truth);
      const expected = Math.min(10, 14 - Math.log10(result.conditionNumber));
      expectDigits(result.standardErrors, truth.standardErrors, expected);
    }),
  );
});
