// From the options to the problem that they pose. No other part of the solver knows the kinds of problem.

import type { Factor } from "../../linalg/factor.js";
import { Ordinary } from "./ordinary.js";
import type { Problem } from "./problem.js";
import type { Reduction, Strategy } from "./reduction.js";
import { chooseRidge } from "./ridge/gcv.js";
import { Ridge } from "./ridge/ridge.js";

/** Readies the data's factor for being made triangular. */
export function prepare(factor: Factor, { ridge }: Strategy): Factor {
  // Dependent columns must survive Cholesky's method in order to be penalised.
  return ridge === 0 ? factor : factor.definite();
}

export function formulate(data: Reduction, { ridge, rankDeficient }: Strategy): Problem {
  const shortest = rankDeficient === "minimum-norm";
  if (ridge === 0) return new Ordinary(data, shortest);
  const lambda = ridge === "gcv" ? chooseRidge(data) : ridge;
  // Whichever λ is chosen, zero included, every row gets a prediction.
  return lambda > 0 ? new Ridge(lambda, data) : new Ordinary(data, shortest, true);
}
