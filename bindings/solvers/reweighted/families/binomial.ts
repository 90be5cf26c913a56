import { checkChoice, checkOptions } from "../../../core/checks.js";
import { millsRatio } from "../../../core/normal.js";
import type { Family } from "../criterion.js";
import { Glm } from "../glm.js";
import { CLOGLOG, LOGIT, PROBIT } from "./links.js";

/**
 * From the logarithms of p and q = 1 − p, their slopes `up` and −`down`, and minus their second derivatives. Each is
 * found without subtracting from 1, so both tails keep their digits.
 */
const FROM_TAILS = {
  objective: "-(y * logP + (1 - y) * logQ)",
  score: "y * up - (1 - y) * down",
  curvature: "y * bendP + (1 - y) * bendQ",
  information: "up * down",
};

const LINKS = {
  logit: () => ({
    exactLink: LOGIT,
    link: "log(mu / (1 - mu))",
    formulas: {
      // Short of where the exponential overflows.
      clamped: "pmax(eta, -700)",
      odds: "exp(-clamped)",
      mean: "1 / (1 + odds)",
      q: "odds * mean",
      objective: "log(1 + odds) + clamped - y * eta",
      score: "y * q - (1 - y) * mean",
      curvature: "mean * q",
      information: "curvature",
    },
  }),
  probit: () => ({
    exactLink: PROBIT,
    link: "0.6 * log(mu / (1 - mu))",
    formulas: {
      x: "abs(eta)",
      ...millsRatio(),
      logDensity: "-(x * x + log(2 * pi)) / 2",
      density: "exp(logDensity)",
      tail: "density * mills",
      bulk: "1 - tail",
      logTail: "logDensity + log(mills)",
      left: "eta < 0",
      mean: "ifelse(left, tail, bulk)",
      q: "ifelse(left, bulk, tail)",
      logP: "ifelse(left, logTail, log(bulk))",
      logQ: "ifelse(left, log(bulk), logTail)",
      up: "ifelse(left, 1 / mills, density / bulk)",
      down: "ifelse(left, density / bulk, 1 / mills)",
      bendP: "up * (up + eta)",
      bendQ: "down * (down - eta)",
      ...FROM_TAILS,
    },
  }),
  cloglog: () => ({
    exactLink: CLOGLOG,
    link: "log(-log1p(-mu))",
    formulas: {
      clamped: "pmax(eta, -700)",
      down: "exp(clamped)",
      mean: "-expm1(-down)",
      q: "exp(-down)",
      logP: "log(mean) + eta - clamped",
      logQ: "-down",
      up: "down * q / mean",
      bendP: "up * (up + down - 1)",
      bendQ: "down",
      ...FROM_TAILS,
    },
  }),
};

type Link = keyof typeof LINKS;

const instances: Partial<Record<Link, Family>> = {};

function make(name: Link): Family {
  const { link, exactLink, formulas } = LINKS[name]();
  return new Glm({
    description: { name: "binomial", link: name },
    range: {
      low: 0,
      high: 1,
      expectation: "from 0 to 1 for binomial(), with any numbers of trials as the weights",
    },
    dispersed: false,
    canonical: name === "logit",
    link,
    exactLink,
    start: "(w * y + 0.5) / (w + 1)",
    formulas: {
      ...formulas,
      variance: "mean * q",
      deviance: "2 * (objective + y * log(y + (y == 0)) + (1 - y) * log(1 - y + (y == 1)))",
      unit: "1",
      side: "(y == 1) - (y == 0)",
      extra: "0",
    },
    factorials: [
      ["1", "w * y"],
      ["1", "w * (1 - y)"],
      ["-1", "w"],
    ],
    logLikelihood: ({ deviance, factorials }) => -factorials - deviance / 2,
  });
}

/** For outcomes of 0 or 1, or for proportions with their numbers of trials as the weights. The link is `"logit"` by default. */
export function binomial(options?: { readonly link?: Link }): Family {
  const { link = "logit" } = checkOptions("binomial()'s options", options, ["link"]);
  const name = checkChoice("binomial()'s link", link, Object.keys(LINKS) as Link[]);
  return (instances[name] ??= make(name));
}
