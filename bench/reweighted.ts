// Robust fits and generalised linear models.

import * as g from "gramfit";
import { type Case, type Draw, entry, type Matrix, type Peer, python, R } from "./contest.js";
import { rowOf, vector } from "./data.js";

/** Normal columns, and a y drawn about a linear predictor of about unit size. */
function simulate(
  { n, m, random }: Draw,
  draw: (eta: number) => number,
): { X: Matrix; y: Float64Array } {
  const X = { data: vector(n * m, () => random.normal()), rows: n, cols: m };
  const slopes = vector(m, () => random.normal() / Math.sqrt(m));
  return {
    X,
    y: vector(n, (i) => draw(rowOf(X, i).reduce((sum, own, k) => sum + own * slopes[k], 0.3))),
  };
}

/** Both of scikit-learn's solvers, the faster first. At this tolerance, L-BFGS stops at about six digits. */
function sklearn(data: { X: Matrix; y: Float64Array }, model: string, unpenalised: string): Peer[] {
  return ["lbfgs", "newton-cholesky"].map((solver) => ({
    ...python(
      `scikit-learn ${solver}`,
      data,
      `from sklearn.linear_model import ${model}
      np.r_[(f := ${model}(${unpenalised}, solver="${solver}", tol=1e-8, max_iter=1000).fit(X, y)).intercept_, f.coef_.ravel()]`,
    ),
    digits: 5,
  }));
}

export const REWEIGHTED: Case[] = [
  entry("huber", "100x3 1e4x8 1e6x8>10", (draw) => {
    const { random } = draw;
    const { X, y } = simulate(
      draw,
      (eta) => eta + random.normal() * (random.uniform() < 0.1 ? 10 : 1),
    );
    // By default it stops at about four digits.
    const peer = {
      ...R("MASS rlm", { X, y }, "A <- cbind(1, X)\ncoef(MASS::rlm(A, y))"),
      digits: 3,
    };
    return [() => g.fit(X, y, { loss: g.huber() }).coefficients, peer];
  }),
  entry("logistic", "100x3 1e4x10 1e6x10>3", (draw) => {
    const data = simulate(draw, (eta) => Number(draw.random.uniform() < 1 / (1 + Math.exp(-eta))));
    const ours = (): Float64Array => g.fit(data.X, data.y, { family: g.binomial() }).coefficients;
    return [ours, ...sklearn(data, "LogisticRegression", "C=np.inf")];
  }),
  entry("Poisson", "100x3 1e4x10 1e6x10>2.5", (draw) => {
    const data = simulate(draw, (eta) => {
      let count = 0;
      for (let time = 0; (time -= Math.log(1 - draw.random.uniform())) < Math.exp(eta / 2);)
        count++;
      return count;
    });
    const ours = (): Float64Array => g.fit(data.X, data.y, { family: g.poisson() }).coefficients;
    return [ours, ...sklearn(data, "PoissonRegressor", "alpha=0")];
  }),
];
