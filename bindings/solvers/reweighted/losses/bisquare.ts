// Yohai's MM-estimate with Tukey's bisquare. The S-estimate gives a scale and a start that half the rows cannot
// spoil, and a descent from there with a wider loss gives the efficiency.

import type { Tape } from "../../../core/expression/tape.js";
import type { Task } from "../../../passes/pass.js";
import { incompleteGamma } from "../chi.js";
import type { Loss } from "../criterion.js";
import { descend } from "../descent.js";
import { type Estimation, Robust, type Scaled, TOLERANCE } from "../robust.js";
import { sEstimate } from "../s-estimate/estimate.js";
import { compileLoss } from "../s-estimate/sample.js";

const FORMULAS = {
  clipped: "pmin(t, k)",
  u: "(clipped / k)^2",
  omega: "(1 - u)^2",
  psi: "clipped * omega",
  rho: "clipped^2 * (3 - u * (3 - u)) * (1 / 6)",
  slope: "(1 - u) * (1 - 5 * u)",
};

/** Under normal errors, the first makes the scale their deviation, and the second gives 95% efficiency. */
const [SCALE_K, FINAL_K] = [1.54764, 4.685061];

let tape: Tape | undefined;

function* estimate(fit: Estimation): Task<Scaled> {
  tape ??= compileLoss(FORMULAS);
  const { estimate, scale } = yield* sEstimate(fit, { k: SCALE_K, bound: SCALE_K ** 2 / 6, tape });
  if (scale === 0) return { estimate, scale, error: 0 };
  const isEnough = (_: number, left: number): boolean => left <= TOLERANCE * scale;
  const { step, error } = yield* descend(fit, estimate, [scale, FINAL_K], isEnough);
  return { estimate: step.next, scale, error };
}

/** The M-scale of χ is c/k, for the c at which (1 − χ²/c²)³, where that is positive, has the mean ½. */
function consistency(q: number): number {
  const a = q / 2;
  let [low, high] = [a, 8 * a];
  for (let halvings = 0; halvings < 52; halvings++) {
    const x = (low + high) / 2;
    // With x = c²/2, the mean of (χ²/c²)ʲ below 1 is P(a + j, x)·a(a + 1)…(a + j − 1)/xʲ.
    let [mean, moment] = [0, 1];
    [1, -3, 3, -1].forEach((binomial, j) => {
      mean += binomial * moment * (x > 2 * a + 200 ? 1 : incompleteGamma(a + j, x)[0]);
      moment *= (a + j) / x;
    });
    if (mean < 0.5) low = x;
    else high = x;
  }
  return SCALE_K / Math.sqrt(low + high);
}

/**
 * The MM-estimate, which rejects outliers outright, in x as well as in y, even if they are nearly half the rows.
 * It keeps 95% of the efficiency of least squares under normal errors. Its random search is the same on every run.
 */
export function bisquare(): Loss {
  if (arguments.length > 0) throw new TypeError("bisquare() takes no arguments");
  return new Robust({
    description: { name: "bisquare" },
    k: FINAL_K,
    formulas: FORMULAS,
    redescends: true,
    subsets: 128,
    estimate,
    consistency,
  });
}
