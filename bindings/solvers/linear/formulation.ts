// From the options to the problem that they pose. No other part of the solver knows the kinds of problem.

import type { Factor } from "../../linalg/factor.js";
import { Ordinary } from "./ordinary.js";
import type { Problem } from "./problem.js";
import type { Reduction, Strategy } from "./reduction.js";
import { chooseRidge } from "./ridge/gcv.js";
import { Ridge } from "./ridge/ridge.js";

export interface Formulation {
  /** Readies the data's factor for being made triangular. */
  prepare(factor: Factor): Factor;
  pose(data: Reduction): Problem;
}

export function formulate({ ridge, rankDeficient }: Strategy): Formulation {
  const shortest = rankDeficient === "minimum-norm";
  if (ridge === 0)
    return { prepare: (factor) => factor, pose: (data) => new Ordinary(data, shortest) };
  return {
    // Dependent columns must survive Cholesky's method in order to be penalised.
    prepare: (factor) => factor.definite(),
    pose(data) {
      const lambda = ridge === "gcv" ? chooseRidge(data) : ridge;
      // Whichever λ is chosen, zero included, every row gets a prediction.
      return lambda > 0 ? new Ridge(lambda, data) : new Ordinary(data, shortest, true);
    },
  };
}
