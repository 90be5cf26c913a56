// Newton's method on a penalised likelihood. Each step minimises the working sum of squares with the penalty.

import type { Task } from "../../passes/pass.js";
import type { Reweighting } from "../../passes/reweighting.js";
import type { Reduction } from "../linear/reduction.js";
import { Newton, type Step } from "../reweighted/newton.js";

/** The working columns start with norms near 1. A step that weighs them past this is halved, before a penalty that balances them overflows. */
const OVERSHOT = 1e50;

/** A penalty of a given weight, on the working columns. */
export interface Proximal {
  /** Its value at some working coefficients, on the scale of half the deviance. */
  valueAt(estimate: Float64Array): number;
  /** The minimum for the rows of a reduction, whose guess is the estimate, and how far it is: see `Step`. */
  minimise(reduction: Reduction): Pick<Step, "next" | "length"> & Partial<Pick<Step, "noise">>;
}

export class PenalisedNewton extends Newton {
  /** It may be changed between minimisations. Null for no penalty. */
  proximal: Proximal | null = null;

  override *step(stage: Reweighting): Task<Step | null> {
    const [step, { proximal }] = [yield* super.step(stage), this];
    if (!step || !proximal) return step;
    if (step.reduction.rank.norms.some((own) => own > OVERSHOT)) return null;
    return {
      ...step,
      ...proximal.minimise(step.reduction),
      penalty: proximal.valueAt(stage.estimate),
    };
  }

  /** A penalty is tied to its working columns, and keeps their rank. */
  // eslint-disable-next-line require-yield
  protected override *recentred(step: Step): Task<Step> {
    return step;
  }
}
