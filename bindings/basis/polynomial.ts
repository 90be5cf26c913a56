import { checkInteger } from "../checks.js";
import { Chebyshev } from "../coordinates/chebyshev.js";
import { checkTerms } from "../limits.js";
import { tabulate } from "../numbers.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { INTERCEPT, scalarDesign } from "./design.js";

/** Not far past this, the coefficients of the powers overflow whatever the data. */
const MAX_DEGREE = 500;

/** Powers of one predictor: 1, x, x² … up to the degree. */
export function polynomial(degree: number): ScalarBasis {
  checkTerms(checkInteger("degree", degree, 0) + 1);
  if (degree > MAX_DEGREE) {
    throw new RangeError(`the degree of a polynomial is limited to ${MAX_DEGREE}, got ${degree}`);
  }
  return new Basis("scalar", { name: "polynomial", degree }, (predictors) => {
    if (predictors.length !== 1) {
      throw new RangeError(`polynomial() needs x to have 1 column, got ${predictors.length}`);
    }
    const [x] = predictors;
    const terms = tabulate(degree + 1, (k) => [INTERCEPT, x][k] ?? `${x}^${k}`);
    return scalarDesign(terms, {
      size: degree + 1,
      inputs: 1,
      callback: null,
      offset: 0,
      plain: false,
      coordinates: ([profile]) => Chebyshev.choose(profile, degree),
      restore: (saved) => Chebyshev.restore(saved, degree),
    });
  });
}
