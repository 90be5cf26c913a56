// What inference needs of each link, beyond the mean that its families' formulas give.

import { normalQuantile } from "../../../core/normal.js";

export interface LinkDefinition {
  /** The η that gives a mean. */
  of(mean: number): number;
  /** dμ/dη, in a family's formulas. It must be smooth as it is written, since it is differentiated further. */
  readonly slope: string;
  /** The mean in R's syntax. */
  write(eta: string): string;
  /** If only a positive η has a mean, that mean's limit at zero. */
  readonly atZero?: number;
}

export const LOGIT: LinkDefinition = {
  of: (mean) => Math.log(mean / (1 - mean)),
  slope: "mean * q",
  write: (eta) => `1/(1 + exp(-(${eta})))`,
};

export const PROBIT: LinkDefinition = {
  of: normalQuantile,
  slope: "exp(-(eta * eta + log(2 * pi)) / 2)",
  write: (eta) => `pnorm(${eta})`,
};

export const CLOGLOG: LinkDefinition = {
  of: (mean) => Math.log(-Math.log1p(-mean)),
  slope: "exp(eta - exp(pmin(eta, 700)))",
  write: (eta) => `-expm1(-exp(${eta}))`,
};

export const LOG: LinkDefinition = {
  of: (mean) => Math.log(mean),
  slope: "mean",
  write: (eta) => `exp(${eta})`,
};

export const INVERSE: LinkDefinition = {
  of: (mean) => (mean > 0 ? 1 / mean : NaN),
  slope: "-mean^2",
  write: (eta) => `1/(${eta})`,
  atZero: Infinity,
};
