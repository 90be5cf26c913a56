// NIST's nonlinear sets and R's `nls`, read from the folder that GRAMFIT_REFERENCE names.

import { fitNonlinear } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits, expectEach } from "../support/expect.js";
import { readReference } from "../support/reference.js";

const folder = process.env.GRAMFIT_REFERENCE;

describe.skipIf(!folder)("nonlinear references (skipped unless GRAMFIT_REFERENCE is set)", () => {
  const sets = folder ? readReference(folder, "nist-nonlinear") : [];
  const cases = (folder ? readReference(folder, "models") : []).filter(
    ({ topic }) => topic === "nonlinear",
  );

  test("are all there", () => {
    expect([sets.length, cases.length]).toEqual([27, 3]);
  });

  test.for(sets)("NIST's $name", ({ name, formula, data, start1, start2, certified }) => {
    for (const start of [start1, start2]) {
      const model = fitNonlinear(formula, data, { start });
      expectDigits(model.coefficients, Object.values(certified.parameters), 10);
      // Its residual is only the rounding of its data.
      if (name === "Lanczos1") expect(model.residualSumOfSquares).toBeLessThan(2e-25);
      else {
        expectDigits(model.standardErrors, Object.values(certified.standardErrors), 8);
        expectDigits(model.residualSumOfSquares, certified.residualSumOfSquares, 9.5);
      }
    }
  });

  test.for(cases)("R's $name", ({ formula, data, options, newData, tolerance, expected }) => {
    const model = fitNonlinear(formula, data, options);
    const { parameters, parameterErrors, predictions, ...fields } = expected;
    const byName = (values) => model.terms.map((name) => values[name]);
    expectEach(model.coefficients, byName(parameters), tolerance);
    expectEach(model.standardErrors, byName(parameterErrors), tolerance);
    expectEach(model.predict(newData), predictions, tolerance);
    for (const [field, value] of Object.entries(fields)) expectEach(model[field], value, tolerance);
  });
});
