import { gram, qr } from "gramfit/linalg";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "../support/expect.js";
import { column, flatMatrix, transpose } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";

describe("qr", () => {
  test("solves for any number of right-hand sides, after F has changed", () => {
    const random = new Random(1);
    const F = random.conditioned(300, 5, 1e9).map((row) => row.map((v, k) => v * 1e40 ** (k - 2)));
    const Y = random.matrix(300, 2);
    const input = flatMatrix(F);
    const factor = qr(input);
    input.data.fill(0);
    const expected = transpose(Y).map((y) => exactFit(F, y).coefficients);
    expectDigits(factor.solve(Y), transpose(expected), 15);
    expectDigits(factor.solve(column(Y, 1)), expected[1], 15);
  });

  test("factors a singular matrix, but will not pick one of its solutions", () => {
    const factor = qr([
      [3, 6],
      [4, 8],
    ]);
    expectClose(factor.R, [5, 10, 0, 0], 1e-15);
    expect(() => factor.solve([1, 2])).toThrow("column 1 of F is zero or a combination");
  });

  test("refuses values that are not finite, as gram does", () => {
    for (const call of [qr, gram])
      expect(() => call([[1], [NaN]])).toThrow(/^F\[1\]\[0\] must be a finite number, got NaN$/);
  });
});
