// Agreement with NIST's certified values and with R, read from the folder that GRAMFIT_REFERENCE names.

import { blockDesign, fit } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectClose, expectDigits } from "./support/expect.js";
import { range } from "./support/numbers.js";
import { nistCeiling, readReference, scalarBasis } from "./support/reference.js";

const folder = process.env.GRAMFIT_REFERENCE;
const read = (part) => (folder ? readReference(folder, part) : []);

describe.skipIf(!folder)("reference data (skipped unless GRAMFIT_REFERENCE is set)", () => {
  const sets = read("nist");
  const cases = read("cases").filter(({ basis }) => basis.kind === "vector" || scalarBasis(basis));

  test("is all there", () => {
    expect([sets.length, cases.length]).toEqual([11, 10]);
  });

  test.for(sets)(
    "NIST $name has every digit that its data allow",
    ({ name, model, x, y, certified }) => {
      const result = fit(x, y, { basis: scalarBasis(model) });
      expectDigits(result.coefficients, certified.coefficients, nistCeiling(name) - 0.1);
      for (const field of ["standardErrors", "residualStandardDeviation", "rSquared"]) {
        expectDigits(result[field], certified[field], 13);
      }
    },
  );

  describe.each(["auto", "qr", "cholesky"])("method %s", (method) => {
    const solvable = cases.filter(
      ({ expected }) => method !== "cholesky" || !expected.coefficients.includes(null),
    );

    test.for(solvable)(
      "agrees with R on $name",
      ({ basis, design, y, expected, newX, ...given }) => {
        const { weights, metric, weightBlocks } = given;
        const x = design?.map((matrix) => matrix.flat()) ?? given.x;
        const result = fit(x, y, {
          basis: design ? blockDesign({ outputs: basis.outputs }) : scalarBasis(basis),
          ...{ weights, metric, weightBlocks, method },
        });

        const coefficients = expected.coefficients.flat();
        expect(result.aliased).toEqual(
          range(coefficients.length).filter((k) => coefficients[k] === null),
        );
        expectDigits(
          result.coefficients,
          coefficients.map((value) => value ?? 0),
          9,
        );
        expectDigits(
          result.standardErrors.filter((value) => !Number.isNaN(value)),
          expected.standardErrors.filter((value) => value !== null),
          9,
        );
        expectDigits(result.predict(x), expected.fitted, 9);
        const fields = [
          "rank",
          "residualDegreesOfFreedom",
          "residualSumOfSquares",
          "residualStandardDeviation",
        ];
        for (const field of design ? fields : [...fields, "rSquared"])
          expectDigits(result[field], expected[field], 9);
        if (newX) expectClose(result.predict(newX), expected.predictions.fit, 1e-9);
        if (design) {
          const covariance = result.covariance({ scaled: false });
          const unscaled = range(basis.size).map((k) =>
            Math.sqrt(covariance[k * (basis.size + 1)]),
          );
          expectDigits(unscaled, expected.unscaledStandardErrors, 9);
        }
      },
    );
  });
});
