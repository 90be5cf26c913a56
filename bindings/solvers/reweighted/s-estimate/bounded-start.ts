// A start for designs whose terms are too many for any random subset to be clean. Absolute values resist outliers
// in y, and so serve factors and splines, whose columns are bounded. Mallows's weights disarm the rows that are
// remote in any numeric input. It is all done by passes, at the cost of the design's structure.

import type { Design } from "../../../design/design.js";
import { type Fence, mallowsPass } from "../../../passes/mallows.js";
import { staged, type Task } from "../../../passes/pass.js";
import type { Estimation } from "../robust.js";

/** A fence lies this many median distances from the median: two deviations, for a normal input. */
const RADIUS = 3;

/** The power of 1/t that weighs a row in each round: 1 for absolute values, and then 2, which lets outliers go. */
const POWERS = [1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2];

export function isNumeric({ equations, sources, computed }: Design, e: number, k: number): boolean {
  return !sources[equations[e].features[k] - computed]?.levels;
}

function fencesOf({ design, newton }: Estimation): Fence[] {
  return newton.prepared.statistics.inputs.flatMap((all, equation) =>
    all.flatMap(({ mean, deviation }, input) =>
      isNumeric(design, equation, input) && deviation > 0
        ? [{ equation, input, centre: mean, radius: RADIUS * deviation }]
        : [],
    ),
  );
}

function* approach(fit: Estimation): Task<Float64Array> {
  const { newton, rules, design, rounding } = fit;
  let estimate: Float64Array = new Float64Array(design.unknowns);
  for (const power of POWERS) {
    const scale = Math.max(yield* fit.medianDistance(estimate), rounding);
    const step =
      scale > 0 && (yield* newton.step(newton.stage(estimate, rules.approach, [scale, power])));
    if (!step) break;
    estimate = step.next;
  }
  return estimate;
}

export function boundedStart(fit: Estimation): Task<Float64Array> {
  return staged(mallowsPass, { fences: fencesOf(fit) }, approach(fit));
}
