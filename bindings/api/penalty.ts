// The option `penalty`.

import { show } from "../core/errors.js";
import { Penalty } from "../solvers/penalised/penalty.js";

export interface PenaltyOptions {
  /** `lasso(λ | "cv")`, `elasticNet(λ | "cv", { mix })` or `roughness(λ | "gcv")`. */
  readonly penalty?: Penalty;
}

/** @internal */
export function readPenalty(options: Record<string, unknown>): Penalty | undefined {
  const { penalty, ridge = 0, standardErrors = "classical" } = options;
  if (penalty === undefined) return undefined;
  if (!(penalty instanceof Penalty))
    throw new TypeError(
      `penalty must be one such as lasso("cv") or roughness(), got ${show(penalty)}`,
    );
  const conflict =
    (ridge !== 0 && "ridge") ||
    (standardErrors !== "classical" && standardErrors !== "known" && "standardErrors") ||
    ["loss", "constraints"].find((key) => options[key] !== undefined);
  if (conflict) throw new TypeError(`penalty cannot be combined with ${conflict}`);
  return penalty;
}
