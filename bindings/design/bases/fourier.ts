import { shift } from "../../core/blas.js";
import { checkInteger, checkOptions } from "../../core/checks.js";
import { show } from "../../core/errors.js";
import { checkTerms } from "../../core/limits.js";
import { exponentOf, tabulate } from "../../core/numbers.js";
import { kernels, scratch } from "../../core/workspace.js";
import { writeOnes } from "../preconditioning/affine-map.js";
import { largestOf } from "../preconditioning/column-statistics.js";
import type { WorkingBasis } from "../preconditioning/working-basis.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { INTERCEPT, onlyPredictor, scalarTerms } from "./terms.js";

/** Large values of x are often exact, as timestamps are, so their rounding is believed only this far. */
const MAX_COARSENESS = 1e6;

/** @param angle The largest angle, in radians, that x makes. */
function waves(period: number, harmonics: number, angle: number): WorkingBasis {
  const scale = 2 ** -exponentOf(period);
  const quarter = (period * scale) / 4;
  const scaled = (rows: number, x: number): number => {
    const u = scratch(rows + 8);
    shift(rows, x, scale, 0, u);
    return u;
  };
  return {
    size: 1 + 2 * harmonics,
    constant: 0,
    save: () => ({ angle }),
    evaluate(rows, [x], roots, out) {
      writeOnes(rows, roots, out.at);
      kernels.fourier(rows, scaled(rows, x), quarter, harmonics, out.at, out.stride);
    },
    evaluateDD(rows, [x], out) {
      out.fill(0, 1);
      kernels.fourierDD(rows, scaled(rows, x), quarter, harmonics, out.address(0), out.gap);
    },
    // A wave that is sampled at its zeros, like the sixth sine of monthly data, leaves a column of
    // nothing but rounding error. Against its own norm that would pass for a term.
    operations: (stage) =>
      tabulate(stage === "rounding" ? 2 * harmonics : 0, (k) => ({
        target: k + 1,
        source: 0,
        factor: Math.min(MAX_COARSENESS, ((k >> 1) + 1) * (1 + angle / 16)),
      })),
  };
}

/** A constant, then cos(2πkx/period) and sin(2πkx/period) for k = 1 … harmonics. */
export function fourier(options: {
  readonly period: number;
  readonly harmonics: number;
}): ScalarBasis {
  const given = checkOptions("fourier()'s argument", options, ["period", "harmonics"]);
  const { period } = given;
  if (typeof period !== "number" || !(period > 0 && period < Infinity)) {
    throw new RangeError(`period must be a finite number above 0, got ${show(period)}`);
  }
  const harmonics = checkInteger("harmonics", given.harmonics, 0);
  checkTerms(1 + 2 * harmonics);
  return new Basis("scalar", { name: "fourier", period, harmonics }, (predictors) => {
    const predictor = onlyPredictor("fourier", predictors);
    const phase = period === 1 ? predictor.name : `${predictor.name}/${period}`;
    const pairs = tabulate(harmonics, (k) =>
      ["cos", "sin"].map((wave) => `${wave}(${2 * k + 2}π ${phase})`),
    );
    return scalarTerms([INTERCEPT, ...pairs.flat()], {
      size: 1 + 2 * harmonics,
      inputs: [predictor],
      constant: 0,
      workingBasis: ([stats]) =>
        waves(period, harmonics, (2 * Math.PI * largestOf(stats)) / period),
      restore: (saved) => waves(period, harmonics, saved.get("angle").number()),
    });
  });
}
