// The working columns of a fit that is not least squares.

import type { Design } from "../../design/design.js";
import type { AffineMap } from "../../design/preconditioning/affine-map.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { needsFactor } from "../../design/preconditioning/working-basis.js";
import { ask, type Task } from "../../passes/pass.js";
import { statisticsPass } from "../../passes/statistics.js";
import { factorRows } from "../linear/reduce.js";
import {
  checkObserved,
  finalPreconditioner,
  finalReduction,
  type Reduced,
  type Strategy,
} from "../linear/reduction.js";
import { withSamples } from "../linear/sampling.js";
import { onSample, sampleOf } from "./stages.js";

/** Terms such as those of `orthogonal` are defined by the caller's weights, and must not follow the working ones. */
class Settled extends Preconditioner {
  override finalised(): Preconditioner {
    return this;
  }
}

/** The same working columns, with other scales for the outputs or the weights. */
export function rescaled(
  { design, equations, ...own }: Preconditioner,
  outputs: readonly AffineMap[],
  weightExponent = own.weightExponent,
): Preconditioner {
  return new Settled(design, equations, outputs, weightExponent);
}

/** A sample will do if the basis learns nothing, and no input might be a constant. */
function* describe(design: Design, rows: number): Task<Omit<Prepared, "preconditioner">> {
  const spans = design.inputs.some(({ learns }) => learns) ? null : sampleOf(rows, 0);
  const sampled = spans && (yield* onSample(spans, ask(statisticsPass, null)));
  const varies = ({ deviation }: { deviation: number }): boolean => deviation > 0;
  if (sampled && [...sampled.state.inputs.flat(), ...sampled.state.outputs].every(varies))
    return { statistics: sampled.state, observations: sampled.counts.observations };
  const { state, counts } = yield* ask(statisticsPass, null);
  checkObserved(counts);
  return { statistics: yield* withSamples(design, rows, state), observations: counts.observations };
}

export interface Prepared {
  readonly preconditioner: Preconditioner;
  /** Of so many observations, which may be a sample. */
  readonly statistics: DataStatistics;
  readonly observations: number;
}

export function* prepare(design: Design, rows: number, strategy: Strategy): Task<Prepared> {
  const { statistics, observations } = yield* describe(design, rows);
  let preconditioner = Preconditioner.choose(design, statistics);
  if (preconditioner.equations.some(needsFactor)) {
    const reduced = (yield* factorRows("qr", { preconditioner })) as Reduced;
    preconditioner = finalPreconditioner(finalReduction(reduced, strategy));
  }
  return {
    preconditioner: rescaled(preconditioner, preconditioner.outputs),
    statistics,
    observations,
  };
}
