import { fit, summary } from "gramfit";
import { describe, expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { range } from "../support/numbers.js";

describe("distributions", () => {
  /** The mean of two or three values, which has one or two degrees of freedom. */
  const mean = (values, options) =>
    summary(
      fit(
        values.map(() => []),
        values,
      ),
      options,
    );

  test.each([0.5, 30, 1e6, 1e14])("p-values keep their digits at t = %d", (t) => {
    expectDigits(mean([t - 1, t + 1]).pValues, (2 / Math.PI) * Math.atan(1 / t), 13);
    const root = Math.sqrt(2 + 3 * t * t);
    expectDigits(mean([t - 1, t, t + 1]).pValues, 2 / (root * (root + Math.sqrt(3) * t)), 13);
  });

  test("bounds are at the level asked for", () => {
    const { confidenceLower, confidenceUpper } = mean([4, 6], { level: 0.8 });
    expectDigits(
      [...confidenceLower, ...confidenceUpper],
      [5 - Math.tan(0.4 * Math.PI), 5 + Math.tan(0.4 * Math.PI)],
      13,
    );
    expect(() => mean([4, 6], { level: 95 })).toThrow("level must lie between 0 and 1");
  });

  test("F for one slope is t squared, even when R² rounds to 1", () => {
    const { fStatistic, fPValue, tValues, pValues, rSquared } = summary(
      fit(
        range(9),
        range(9).map((j) => j + 1e-12 * Math.sin(j)),
      ),
    );
    expect(rSquared).toBe(1);
    expectDigits([fStatistic, fPValue], [tValues[1] ** 2, pValues[1]], 12);
  });
});
