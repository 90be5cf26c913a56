// From the options to the problem that they pose. No other part of the solver knows the kinds of problem.

import type { Factor } from "../../linalg/factor.js";
import { Ordinary } from "./ordinary.js";
import type { Problem } from "./problem.js";
import type { DenseReduction, Reduction, Strategy } from "./reduction.js";
import { chooseRidge } from "./ridge/gcv.js";
import { Ridge } from "./ridge/ridge.js";

/** Readies the data's factor for being made triangular. */
export function readied(factor: Factor, { ridge }: Strategy): Factor {
  // A penalty is applied to a dense factor, in which dependent columns must survive Cholesky's method.
  return ridge === 0 ? factor : factor.definite();
}

export function formulate(data: Reduction, { ridge, rankDeficient }: Strategy): Problem {
  const shortest = rankDeficient === "minimum-norm";
  if (ridge === 0) return new Ordinary(data, shortest);
  // `readied` has made it dense.
  const dense = data as DenseReduction;
  const lambda = ridge === "gcv" ? chooseRidge(dense) : ridge;
  // Whichever λ is chosen, zero included, every row gets a prediction.
  return lambda > 0 ? new Ridge(lambda, dense) : new Ordinary(data, shortest, true);
}
