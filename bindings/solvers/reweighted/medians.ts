// Where the columns lie, by measures that no minority of the rows can move.

import { scalingExponent } from "../../core/numbers.js";
import type { Design } from "../../design/design.js";
import { makeAffineMap } from "../../design/preconditioning/affine-map.js";
import type { ColumnStatistics } from "../../design/preconditioning/column-statistics.js";
import type { DataStatistics } from "../../design/preconditioning/data-statistics.js";
import { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { needsFactor } from "../../design/preconditioning/working-basis.js";
import type { Task } from "../../passes/pass.js";
import { valuesPass } from "../../passes/values.js";
import { type Prepared, rescaled } from "./prepare.js";
import { askSome } from "./stages.js";

/** Enough rows to put a median within a tenth of a deviation. */
const ROWS = 512;

/** An end of a range that is `REMOTE` deviations from the median is brought in to `NEAR`. */
const [REMOTE, NEAR] = [64, 8];

/**
 * The median in place of the mean, and the median distance from it in place of the deviation. If most values are
 * equal, that is the least distance to another.
 */
function aboutMedian(stats: ColumnStatistics, values: Float64Array): ColumnStatistics {
  const middle = values.length >> 1;
  const mean = values.sort()[middle];
  const distances = values.map((value) => Math.abs(value - mean)).sort();
  const deviation = distances.subarray(middle).find((distance) => distance > 0);
  return deviation === undefined ? stats : { ...stats, mean, deviation };
}

/** Polynomials that were orthogonal on a range with remote ends would be nearly dependent on the other rows. */
function withoutRemoteEnds(stats: ColumnStatistics): ColumnStatistics {
  const { min, max, mean, deviation } = stats;
  const end = (own: number): number =>
    Math.abs(own - mean) > REMOTE * deviation
      ? mean + Math.sign(own - mean) * NEAR * deviation
      : own;
  return { ...stats, min: end(min), max: end(max) };
}

/** The statistics about the medians of the outputs, and of the inputs too if they may have outliers. */
export function* aboutMedians(
  design: Design,
  rows: number,
  { inputs, outputs }: DataStatistics,
  withInputs: boolean,
): Task<DataStatistics> {
  const { state } = yield* askSome(valuesPass, { withInputs }, rows, ROWS);
  let column = 0;
  const next = (stats: ColumnStatistics): ColumnStatistics => aboutMedian(stats, state[column++]);
  return {
    outputs: outputs.map(next),
    inputs: inputs.map((all, e) =>
      all.map((stats, k) => {
        if (!withInputs) return stats;
        return design.equations[e].inputs[k].learns ? next(stats) : withoutRemoteEnds(next(stats));
      }),
    ),
  };
}

/** Working columns and outputs that are measured from those medians, so that no outlier costs the rest their digits. */
export function* centredOnMedians(
  prepared: Prepared,
  rows: number,
  withInputs: boolean,
): Task<Prepared> {
  const { preconditioner: old } = prepared;
  const statistics = yield* aboutMedians(old.design, rows, prepared.statistics, withInputs);
  const columns =
    withInputs && !old.equations.some(needsFactor)
      ? Preconditioner.choose(old.design, statistics)
      : old;
  const centres = statistics.outputs.map(({ mean }, k) => (columns.constantOf(k) < 0 ? 0 : mean));
  const spread = Math.max(
    ...statistics.outputs.map(({ mean, deviation }, k) => Math.hypot(mean - centres[k], deviation)),
  );
  const exponent = scalingExponent(spread || Math.hypot(...centres));
  const outputs = centres.map((centre) => makeAffineMap(exponent, centre));
  return { ...prepared, statistics, preconditioner: rescaled(columns, outputs) };
}
