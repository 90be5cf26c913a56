import type { Reader } from "../../../passes/tiles/reader.js";
import { fitAbsorbedCounts } from "../../absorbed/counts/solve.js";
import type { Strategy } from "../../linear/reduction.js";
import type { Solution } from "../../linear/solution.js";
import type { Family } from "../criterion.js";
import { Glm } from "../glm.js";
import { LOG } from "./links.js";

/** It alone takes absorbed effects. Where each rests on a few rows, they would bias the terms of a binomial fit. */
class Poisson extends Glm {
  override solveAbsorbed(given: Reader, strategy: Strategy): Solution {
    return fitAbsorbedCounts(this.likelihood(strategy.offset === true), given, strategy);
  }
}

let instance: Family | undefined;

/** For counts, with the log link. y need not be whole, and exposure goes in `offset(log(…))`. */
export function poisson(): Family {
  return (instance ??= new Poisson({
    description: { name: "poisson", link: "log" },
    range: { low: 0, high: Infinity, expectation: "at least 0 for poisson()" },
    dispersed: false,
    canonical: true,
    link: "log(mu)",
    exactLink: LOG,
    start: "y + 0.1 * pmin(typical + (typical == 0), 1)",
    formulas: {
      mean: "exp(eta)",
      variance: "mean",
      objective: "mean - y * eta",
      score: "y - mean",
      curvature: "mean",
      information: "mean",
      // In this form, rounding the mean has no effect to first order.
      ratio: "ifelse(y == 0, 1, mean / y)",
      deviance: "2 * (y * (ratio - 1 - log(ratio)) + (y == 0) * mean)",
      unit: "1",
      side: "-(y == 0)",
      extra: "0",
    },
    factorials: [["w", "y"]],
    logLikelihood: ({ deviance, factorials }) => -factorials - deviance / 2,
  }));
}
