// Agreement with NIST's certified values and with R, read from the folder that GRAMFIT_REFERENCE names.

import { diagnose, fit, intervals, summary } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { correctDigits, range } from "../support/numbers.js";
import { basisOf, nistCeiling, readReference } from "../support/reference.js";

const folder = process.env.GRAMFIT_REFERENCE;
const read = (part) => (folder ? readReference(folder, part) : []);

describe.skipIf(!folder)("reference data (skipped unless GRAMFIT_REFERENCE is set)", () => {
  const sets = read("nist");
  const cases = read("cases");

  test("is all there", () => {
    expect([sets.length, cases.length]).toEqual([11, 12]);
  });

  test.for(sets)(
    "NIST $name has every digit that its data allow",
    ({ name, model, x, y, certified }) => {
      const result = fit(x, y, { basis: basisOf(model) });
      expectDigits(result.coefficients, certified.coefficients, nistCeiling(name) - 0.1);
      for (const field of ["standardErrors", "residualStandardDeviation", "rSquared"]) {
        expectDigits(result[field], certified[field], 13);
      }
    },
  );

  describe.each(["auto", "qr", "cholesky"])("method %s", (method) => {
    const solvable = cases.filter(
      ({ expected }) => method !== "cholesky" || !expected.coefficients?.includes(null),
    );

    test.for(solvable)(
      "agrees with R on every field of $name",
      ({ basis, design, y, expected, newX, ...given }) => {
        const { weights, metric, weightBlocks } = given;
        const x = design?.map((matrix) => matrix.flat()) ?? given.x;
        const result = fit(x, y, { basis: basisOf(basis), weights, metric, weightBlocks, method });
        const covariance = result.covariance({ scaled: false });
        const m = result.terms.length;
        const found = {
          ...result,
          ...summary(result),
          ...diagnose(result, x, y, { weights, weightBlocks }),
          // R has NA where we have a coefficient of 0.
          coefficients: result.coefficients.map((value, k) =>
            result.aliased.includes(k) ? NaN : value,
          ),
          unscaledStandardErrors: range(m).map((k) => Math.sqrt(covariance[k * (m + 1)])),
        };
        const { predictions, ...fields } = expected;
        expectFields(found, fields);
        if (newX)
          expectFields(intervals(result, newX, { weights: newX.map(() => 1) }), predictions);
      },
    );
  });
});

function expectFields(found, expected) {
  for (const [field, values] of Object.entries(expected)) {
    const wanted = [values].flat(2);
    const actual = typeof found[field] === "number" ? [found[field]] : [...found[field]];
    expect(actual.map(Number.isNaN), field).toEqual(wanted.map((value) => value === null));
    const digits = correctDigits(
      actual.filter((value) => !Number.isNaN(value)),
      wanted.filter((value) => value !== null),
    );
    expect(digits, field).toBeGreaterThanOrEqual(field === "pValues" ? 7 : 9);
  }
}
