import { EMPTY, join, type Profile } from "../coordinates/profile.js";
import { tabulate } from "../numbers.js";
import type { Model } from "./model.js";

/** Where the data lie: all that is needed to choose working coordinates. */
export interface Survey {
  /** For each equation, the profiles of its inputs under the weights of its output. */
  readonly inputs: readonly (readonly Profile[])[];
  readonly outputs: readonly Profile[];
}

export function emptySurvey(model: Model): Survey {
  return {
    inputs: model.equations.map(({ inputs }) => tabulate(inputs, () => EMPTY)),
    outputs: tabulate(model.outputs, () => EMPTY),
  };
}

export function joinSurveys(a: Survey, b: Survey): Survey {
  return {
    inputs: a.inputs.map((profiles, e) => joinEach(profiles, b.inputs[e])),
    outputs: joinEach(a.outputs, b.outputs),
  };
}

export function joinEach(a: readonly Profile[], b: readonly Profile[]): Profile[] {
  return a.map((profile, k) => join(profile, b[k]));
}

/** What reading the data has counted. */
export interface Census {
  /** Rows that carry weight. */
  readonly observations: number;
  /** Rows left out for a missing value. */
  readonly omitted: number;
  /** Independent rows of the whitened system: the observations, or the sum of their blocks' ranks. */
  readonly dimensions: number;
  /** The smallest pivot of any block scaled to a unit diagonal. Its reciprocal magnifies rounding. */
  readonly smallestPivot: number;
  /** Blocks that are singular other than by a zero on the diagonal. */
  readonly singular: number;
}

export const NO_ROWS: Census = {
  observations: 0,
  omitted: 0,
  dimensions: 0,
  smallestPivot: 1,
  singular: 0,
};

export function joinCensuses(a: Census, b: Census): Census {
  return {
    observations: a.observations + b.observations,
    omitted: a.omitted + b.omitted,
    dimensions: a.dimensions + b.dimensions,
    smallestPivot: Math.min(a.smallestPivot, b.smallestPivot),
    singular: a.singular + b.singular,
  };
}
