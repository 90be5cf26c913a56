// What a summary says of a penalty, in place of the key to its tests.

import type { Solution } from "../solvers/linear/solution.js";
import { freedom, number } from "./text.js";

function penaltyName({ ridge, penalty, figures }: Solution): string {
  if (!penalty) return `Ridge λ ${number(ridge)}`;
  if (penalty.name !== "roughness") {
    const name = penalty.mix === 1 ? "Lasso" : `Elastic net with mix ${penalty.mix} and`;
    const chosen = penalty.folds ? `, chosen by ${penalty.folds}-fold cross-validation` : "";
    return `${name} λ ${number(figures?.lambda ?? NaN)}${chosen}`;
  }
  const lambdas = figures?.lambdas?.map((lambda) => number(lambda)).join(", ");
  const score = figures?.dispersion === 1 ? "UBRE" : "GCV";
  return `Roughness λ ${lambdas}${penalty.lambda === "gcv" ? `, chosen by ${score}` : ""}`;
}

/** @internal */
export function penaltyLine(solution: Solution): string {
  return `${penaltyName(solution)}, with ${freedom(solution.parameters)} effective degrees of freedom. The penalty rules out tests.`;
}
