import { elasticNet, lasso } from "./lasso/elastic-net.js";
import type { Penalty, PenaltyDescription } from "./penalty.js";
import { roughness } from "./roughness/roughness.js";

/** It brings every penalty's solver into a bundle. */
export function penaltyOf(description: PenaltyDescription): Penalty {
  if (description.name === "roughness") return roughness(description.lambda);
  const { lambda, mix, standardize, folds, rule } = description;
  const options = { standardize, folds, rule };
  return mix === 1 ? lasso(lambda, options) : elasticNet(lambda, { mix, ...options });
}
