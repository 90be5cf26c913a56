import { Basis, type ScalarBasis } from "./basis.js";
import { identityTerms, type Predictor } from "./terms.js";

const namesOf = (predictors: readonly Predictor[]): string[] => predictors.map(({ name }) => name);

/** The columns of x as they are: x₁ … xₚ. A constant, non-zero column counts as the intercept. */
export function linear(): ScalarBasis {
  return new Basis("scalar", { name: "linear" }, (predictors, { constant }) =>
    identityTerms(namesOf(predictors), predictors, constant),
  );
}

/** An intercept, then the columns of x: 1, x₁ … xₚ. */
export function affine(): ScalarBasis {
  return new Basis("scalar", { name: "affine" }, (predictors) =>
    identityTerms(namesOf(predictors), predictors, "added"),
  );
}
