import { checkChoice, checkOptions } from "../../../core/checks.js";
import { stirlingRemainder } from "../../../core/stirling.js";
import type { Family } from "../criterion.js";
import { Glm } from "../glm.js";
import { INVERSE, LOG } from "./links.js";

const LINKS = {
  log: {
    exactLink: LOG,
    link: "log(mu)",
    formulas: {
      mean: "exp(eta)",
      ratio: "y / mean",
      objective: "ratio + eta",
      score: "ratio - 1",
      curvature: "ratio",
      information: "1",
      unit: "1",
    },
  },
  inverse: {
    exactLink: INVERSE,
    link: "1 / mu",
    formulas: {
      mean: "1 / eta",
      ratio: "y * eta",
      objective: "ratio - log(eta)",
      score: "mean - y",
      curvature: "mean^2",
      information: "curvature",
      unit: "eta",
    },
  },
};

type Link = keyof typeof LINKS;

const instances: Partial<Record<Link, Family>> = {};

/** For positive amounts whose spread is in proportion to their mean. The link is `"log"` by default. */
export function gamma(options?: { readonly link?: Link }): Family {
  const { link = "log" } = checkOptions("gamma()'s options", options, ["link"]);
  const name = checkChoice("gamma()'s link", link, Object.keys(LINKS) as Link[]);
  return (instances[name] ??= new Glm({
    description: { name: "gamma", link: name },
    range: { low: Number.MIN_VALUE, high: Infinity, expectation: "positive for gamma()" },
    dispersed: true,
    canonical: name === "inverse",
    link: LINKS[name].link,
    exactLink: LINKS[name].exactLink,
    start: "y",
    formulas: {
      ...LINKS[name].formulas,
      variance: "mean^2",
      deviance: "2 * (ratio - 1 - log(ratio))",
      side: "0",
      extra: "log(y)",
    },
    factorials: [],
    // As in R, the shape is taken from the deviance.
    logLikelihood({ deviance, extra }, weight) {
      const shape = weight / deviance;
      return weight * (Math.log(shape) - stirlingRemainder(shape) - 0.5) - extra;
    },
  }));
}
