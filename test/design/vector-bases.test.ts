import { fit, linear, perOutput, polynomial, vector } from "gramfit";
import { describe, expect, test } from "vitest";
import { identity } from "../support/blocks.js";
import { expectClose, expectDigits } from "../support/expect.js";
import { dot, range } from "../support/numbers.js";
import { exactSystem } from "../support/oracle.js";
import { Random } from "../support/random.js";

describe("vector bases", () => {
  const t = range(10);

  test("predict each output from its own terms, which carry its name", () => {
    const y = { up: t.map((v) => 1 + v * v), down: t.map((v) => -2 * v) };
    const result = fit({ t }, y, { basis: perOutput([polynomial(2), linear()]) });
    expect(result.terms).toEqual(["up:(Intercept)", "up:t", "up:t^2", "down:t"]);
    expectClose(result.predict({ t: [20, 30] }), [401, -40, 901, -60], 1e-14);
  });

  test("hand their callback a zeroed matrix, and give one covariance", () => {
    const random = new Random(3);
    const evaluate = ([v], out) => {
      out[v % 2] += 1;
      out[3] += v;
    };
    const matrix = (v) => [
      [1 - (v % 2), v % 2],
      [0, v],
    ];
    const y = random.matrix(10, 2);
    const result = fit(t, y, { basis: vector({ outputs: 2, size: 2, evaluate }) });
    const truth = exactSystem(t.map((v, j) => ({ F: matrix(v), y: y[j], W: identity(2) })));
    expectDigits(result.coefficients, truth.coefficients, 15);
    expectClose(result.covariance({ scaled: false }), truth.unscaledCovariance, 1e-14);
    expectDigits(
      result.predict([13]),
      matrix(13).map((row) => dot(row, truth.coefficients)),
      14,
    );
  });
});
