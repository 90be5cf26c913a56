import type { Census } from "../model/census.js";
import type { Model } from "../model/model.js";

export interface Criteria {
  readonly aic: number;
  readonly bic: number;
  /**
   * BIC corrected for small samples: its penalty is multiplied by n/(n − p), which offsets the fall of
   * ln RSS as a model nears interpolation. McQuarrie's form divides by n − p − 2, and so could never
   * choose a line through four points.
   */
  readonly bicc: number;
}

/** How many responses share each sum of squares. */
export function membersOf(model: Model): number {
  return model.crossed ? model.outputs : 1;
}

/** R's conventions for normal errors: the variance counts as a parameter, and the weights enter the likelihood. */
export function criteria(
  model: Model,
  census: Census,
  parameters: number,
  logSquares: number,
): Criteria {
  const n = census.dimensions * membersOf(model);
  const estimated = parameters * membersOf(model) + 1;
  const deviance = n * (Math.log((2 * Math.PI) / n) + logSquares + 1) - census.logDeterminant;
  const penalty = Math.log(n) * estimated;
  return {
    aic: deviance + 2 * estimated,
    bic: deviance + penalty,
    bicc: deviance + penalty / (1 - parameters / census.dimensions),
  };
}
