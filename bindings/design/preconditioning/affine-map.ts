import { multiply, shift } from "../../core/blas.js";
import { shiftWeighted } from "../../core/tile-ops.js";
import type { JsonReader } from "../../core/json.js";
import { exponentOf, scalingExponent } from "../../core/numbers.js";
import { heap } from "../../core/workspace.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import type { StoredAffineMap } from "../schema.js";
import { type ColumnStatistics, EMPTY, join, largestOf } from "./column-statistics.js";

/** The map from a column to its working form, scale·x − offset, with scale = 2^−exponent. */
export interface AffineMap {
  readonly exponent: number;
  readonly scale: number;
  readonly offset: number;
}

export function makeAffineMap(exponent: number, centre: number): AffineMap {
  const scale = 2 ** -exponent;
  return { exponent, scale, offset: centre * scale };
}

export function saveAffineMap({ exponent, offset }: AffineMap): StoredAffineMap {
  return { exponent, offset };
}

export function restoreAffineMap(saved: JsonReader): AffineMap {
  const exponent = saved.get("exponent").integer(-1000, 1000);
  return { exponent, scale: 2 ** -exponent, offset: saved.get("offset").finite() };
}

/** Writes a column in working form, each row times its root weight. With no weights, `roots` is null. */
export function applyAffineMap(
  map: AffineMap,
  rows: number,
  x: number,
  roots: number | null,
  out: number,
): void {
  const { scale, offset } = map;
  const unchanged = scale === 1 && offset === 0;
  if (roots === null) {
    if (!unchanged || out !== x) shift(rows, x, scale, offset, out);
  } else if (unchanged) {
    multiply(rows, x, roots, out);
  } else {
    shiftWeighted(rows, x, map, roots, out);
  }
}

/** The mean, cut to a few bits so that data of few bits, such as counts, stay exact about it. */
function centreOf({ mean, deviation }: ColumnStatistics): number {
  const grid = 2 ** (exponentOf(deviation) - 4);
  const rounded = Math.round(mean / grid) * grid;
  return deviation > 0 && Number.isFinite(rounded) ? rounded : mean;
}

/** Maps with one scale, which brings the columns to a joint weighted root mean square near 1. */
export function chooseAffineMaps(
  statistics: readonly ColumnStatistics[],
  centred: readonly boolean[],
): AffineMap[] {
  const centres = statistics.map((stats, k) => (centred[k] ? centreOf(stats) : 0));
  const joint = statistics.reduce(
    (sum, stats, k) => join(sum, { ...stats, mean: stats.mean - centres[k] }),
    EMPTY,
  );
  const largest = largestOf(joint);
  const size = Math.hypot(joint.mean, joint.deviation) || largest;
  // A nearly weightless row may hold a value far beyond the rest. It must not overflow.
  const exponent = Math.max(scalingExponent(size), exponentOf(largest) - 600);
  return centres.map((centre) => makeAffineMap(exponent, centre));
}

export function chooseAffineMap(stats: ColumnStatistics, centred: boolean): AffineMap {
  return chooseAffineMaps([stats], [centred])[0];
}

/** Writes the working column of ones, each row times its root weight. */
export function writeOnes(rows: number, roots: number | null, out: number): void {
  if (roots === null) heap.fill(1, out / 8, out / 8 + rows);
  else heap.copyWithin(out / 8, roots / 8, roots / 8 + rows);
}

/** The operation that takes a column from the scale of one map to that of another. */
export function rescaling(column: number, from: AffineMap, to: AffineMap): ColumnOperation {
  return { target: column, source: column, factor: 2 ** (from.exponent - to.exponent) };
}

/** The operation that then moves its origin, with a column of ones (−1 if there is none). */
export function recentring(
  column: number,
  ones: number,
  from: AffineMap,
  to: AffineMap,
): ColumnOperation[] {
  const factor = from.offset * 2 ** (from.exponent - to.exponent) - to.offset;
  return ones < 0 || factor === 0 ? [] : [{ target: column, source: ones, factor }];
}
