// The lasso with ten folds and a hundred λs.

import * as g from "gramfit";
import { type Case, type Draw, entry, python, R } from "./contest.js";
import { type Plane, rowOf, vector } from "./data.js";

/** Correlated columns, of which ten matter. Each has unit variance, since scikit-learn does not standardise. */
function sparsePlane({ n, m, random }: Draw): Plane {
  const common = vector(n, () => random.normal());
  const data = vector(n * m, (at) => 0.8 * random.normal() + 0.6 * common[Math.floor(at / m)]);
  const X = { data, rows: n, cols: m };
  const signal = (row: Float64Array): number =>
    row.subarray(0, 10).reduce((sum, own, k) => sum + own * (-0.8) ** k, 0);
  return { X, y: vector(n, (i) => signal(rowOf(X, i)) + random.normal()) };
}

export const LASSO: Case[] = [
  entry("lasso, ten folds", "100x10 1e5x100>8 100x1000", (draw) => {
    const { X, y } = sparsePlane(draw);
    const penalty = g.lasso("cv", { standardize: false });
    const ratio = draw.n < draw.m ? 1e-2 : 1e-4;
    // The peers have other folds, and so choose another λ. The answer that is compared is the largest of the path.
    const sklearn = `from sklearn.linear_model import LassoCV
      LassoCV(cv=10, eps=${ratio}).fit(X, y).alphas_[:1]`;
    const glmnet = `library(glmnet)
      cv.glmnet(X, y, standardize = FALSE)$lambda[1]`;
    return [
      () => g.fit(X, y, { penalty }).path?.lambdas.subarray(0, 1),
      python("scikit-learn LassoCV", { X, y }, sklearn),
      // On the most rows it takes longer than a turn may.
      ...(draw.n < 1e5 ? [R("cv.glmnet", { X, y }, glmnet)] : []),
    ];
  }),
];
