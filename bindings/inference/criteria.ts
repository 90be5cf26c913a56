import type { RowCounts } from "../design/counts.js";
import type { Design } from "../design/design.js";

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

/** R's conventions for normal errors: the variance counts as a parameter, and the weights enter the likelihood. */
export function criteria(
  design: Design,
  counts: RowCounts,
  parameters: number,
  logSquares: number,
): Criteria {
  const n = counts.dimensions * design.coupling.members;
  const estimated = parameters * design.coupling.members + 1;
  const deviance = n * (Math.log((2 * Math.PI) / n) + logSquares + 1) - counts.logDeterminant;
  const penalty = Math.log(n) * estimated;
  return {
    aic: deviance + 2 * estimated,
    bic: deviance + penalty,
    bicc: deviance + penalty / (1 - parameters / counts.dimensions),
  };
}
