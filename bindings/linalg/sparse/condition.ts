import type { Band } from "../../core/band.js";
import { DDPanel } from "../../core/dd-panel.js";
import { norm, scatteredSign } from "../../core/numbers.js";
import { OperationTable } from "../../core/operation-table.js";
import { type ColumnOperation, transposed } from "../column-operations.js";
import { SHORTEST } from "./dependence.js";
import type { SparseRoot } from "./root.js";

const MAX_SWEEPS = 12;

/**
 * Estimates ‖R‖ and ‖R⁻¹‖ from below, for columns of unit length, and finds the column that weighs most
 * in the weakest direction. It allocates.
 *
 * @param gram The Gram matrix of those columns, and `sizes` their norms.
 * @param operations They take the root's coefficients to those of these columns.
 */
export function estimateNorms(
  gram: Band,
  root: SparseRoot,
  operations: readonly ColumnOperation[],
  sizes: Float64Array,
): { norm: number; inverseNorm: number; weakest: number } {
  const x = DDPanel.allocate(1, sizes.length);
  // If the root was taken in these columns, its own operations would only undo these.
  const own = operations === root.operations;
  const [forward, back] = own
    ? []
    : [operations, transposed(operations)].map((list) => new OperationTable(list));
  const divisor = own ? root.factor : root;
  const reciprocals = sizes.map((size) => (size > SHORTEST ? 1 / size : 0));
  const largest = powerMethod(x, reciprocals, new Float64Array(sizes.length).fill(1), 2, () =>
    gram.multiply(x),
  );
  const start = sizes.map((_, k) => scatteredSign(k));
  const inverseNorm = powerMethod(x, sizes, start, 4, () => {
    back?.applyToVector(x);
    divisor.solveTransposed(x);
    divisor.solve(x);
    forward?.applyToVector(x);
  });
  let weakest = 0;
  for (let k = 0; k < start.length; k++)
    if (Math.abs(start[k]) >= Math.abs(start[weakest])) weakest = k;
  return { norm: largest, inverseNorm, weakest };
}

/** out = Sv / divisor */
function scale(
  v: Float64Array,
  scales: Float64Array,
  divisor: number,
  out: Float64Array,
): Float64Array {
  for (let k = 0; k < out.length; k++) out[k] = v[k] * (scales[k] / divisor);
  return out;
}

/** The root of the largest eigenvalue of SAS, where `apply` multiplies x by A. It takes at `least` so many sweeps, and leaves the last iterate in `v`. */
function powerMethod(
  x: DDPanel,
  scales: Float64Array,
  v: Float64Array,
  least: number,
  apply: () => void,
): number {
  let estimate = 0;
  for (let sweep = 0, length = norm(v); sweep < MAX_SWEEPS && length > 0; sweep++) {
    x.assign(0, scale(v, scales, length, v));
    apply();
    scale(x.high.view(0), scales, 1, v);
    const previous = estimate;
    estimate = length = norm(v);
    if (sweep + 1 >= least && estimate < 1.05 * previous) break;
  }
  return Math.sqrt(estimate);
}
