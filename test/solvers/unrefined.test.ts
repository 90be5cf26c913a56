import fc from "fast-check";
import { lstsq } from "gramfit";
import { expect, test } from "vitest";
import { expectDigits } from "../support/expect.js";
import { norm, worst } from "../support/numbers.js";
import { exactFit } from "../support/oracle.js";
import { Random } from "../support/random.js";
import { MAX_RATIO, ROW_EDGES } from "../support/stability.js";

test.each(["qr", "cholesky"])(
  "unrefined %s stays within its error estimate and first-order theory",
  (method) => {
    const shape = {
      seed: fc.nat(),
      n: fc.constantFrom(...ROW_EDGES.filter((n) => n > 8 && n < 2100)),
      m: fc.integer({ min: 1, max: 7 }),
    };
    const digits = fc.integer({ min: 0, max: method === "qr" ? 11 : 3 });
    fc.assert(
      fc.property(
        fc.record({ ...shape, digits, noise: fc.constantFrom(1e-9, 1e-3, 10) }),
        ({ seed, n, m, digits, noise }) => {
          const random = new Random(seed);
          const F = random.conditioned(n, m, 10 ** digits);
          const y = random.response(F, noise);
          const weights = F.map(() => random.uniform(0.5, 2));
          const truth = exactFit(F, y, { weights });
          const result = lstsq(F, y, { weights, method });
          const scaled = (values) => norm(values.map((value, i) => value * truth.columnNorms[i]));
          const errors = truth.coefficients.map((value, i) =>
            Math.abs(result.coefficients[i] - value),
          );

          const k = truth.inverseNorm;
          const size = truth.responseNorm + scaled(truth.coefficients);
          const bound = method === "qr" ? k * (size + k * truth.residualNorm) : k * k * size;
          expect(scaled(errors) / (bound * Number.EPSILON)).toBeLessThan(MAX_RATIO);
          const relative = errors.map(
            (error, i) =>
              error / Math.max(Math.abs(truth.coefficients[i]), truth.standardErrors[i]),
          );
          expect(worst(relative)).toBeLessThanOrEqual(result.errorEstimate + Number.EPSILON);
          expectDigits(result.residualSumOfSquares, truth.residualSumOfSquares, 10);
        },
      ),
    );
  },
);
