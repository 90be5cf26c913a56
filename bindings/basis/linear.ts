import { Basis, type ScalarBasis } from "./basis.js";
import { INTERCEPT, plainPart, scalarDesign } from "./design.js";

/** The columns of x as they are: x₁ … xₚ. A constant, non-zero column counts as the intercept. */
export function linear(): ScalarBasis {
  return new Basis("scalar", { name: "linear" }, (predictors) =>
    scalarDesign(predictors, plainPart(predictors.length, "found")),
  );
}

/** An intercept, then the columns of x: 1, x₁ … xₚ. */
export function affine(): ScalarBasis {
  return new Basis("scalar", { name: "affine" }, (predictors) =>
    scalarDesign([INTERCEPT, ...predictors], plainPart(predictors.length, "added")),
  );
}
