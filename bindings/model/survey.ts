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
    inputs: model.equations.map(({ inputs }) => inputs.map(() => EMPTY)),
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
