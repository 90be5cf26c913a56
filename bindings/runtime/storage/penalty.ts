import type { JsonReader } from "../../core/json.js";
import type { PenaltyDescription, PenaltyPath } from "../../solvers/penalised/penalty.js";

export function restorePenalty(saved: JsonReader): PenaltyDescription {
  const name = saved.get("name").choice(["elasticNet", "roughness"] as const);
  const given = saved.get("lambda");
  if (name === "elasticNet") {
    const lambda = given.value === "cv" ? "cv" : given.finite();
    const choice = lambda === "cv" && {
      folds: saved.get("folds").integer(2),
      rule: saved.get("rule").choice(["min", "1se"] as const),
    };
    const standardize = saved.get("standardize").boolean();
    return { name, lambda, mix: saved.get("mix").finite(), standardize, ...choice };
  }
  if (Array.isArray(given.value)) return { name, lambda: [...given.numbers()] };
  return { name, lambda: given.value === "gcv" ? "gcv" : given.finite() };
}

export function restorePath(saved: JsonReader, terms: number): PenaltyPath {
  const lambdas = saved.get("lambdas").numbers();
  return {
    lambdas,
    coefficients: saved.get("coefficients").numbers(lambdas.length * terms),
    scores: saved.get("scores").statistics(lambdas.length),
    standardErrors: saved.get("standardErrors").statistics(lambdas.length),
  };
}
