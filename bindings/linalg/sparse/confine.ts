// A column that is found by subtraction, as a former reference level is, keeps rounding errors on the rows where it
// should be zero. So it has *stray* products, which a band takes for zero. If they were just dropped, the
// sums would be the Gram matrix of no rows at all, and a dependence would be missed by the root of those errors.

import type { Band, BandShape, Pattern } from "../../core/band.js";
import { factorBand } from "../../core/band-factor.js";
import { DDPanel } from "../../core/dd-panel.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import type { Combination } from "../column-operations.js";
import { SparseRoot } from "./root.js";

const inBand = ({ positions, banded }: Pattern, k: number): boolean => positions[k] < banded;

/** Whether no row has both of two columns of the band. It may have room for their product, but not after a change of basis. */
function areApart({ pattern: { axis } }: BandShape, a: number, b: number): boolean {
  return axis !== undefined && Math.abs(axis.places[a] - axis.places[b]) >= axis.reach;
}

/** Among the combinations that go from the border into the band of a new shape, some that cover all stray products. */
export function findStraying(
  before: Band,
  combinations: readonly Combination[],
  after: BandShape,
): Set<number> {
  const columns = tabulate(after.unknowns, (k) => k).filter((k) => inBand(after.pattern, k));
  const copies = columns.filter((k) => combinations[k].length === 1);
  const sourceOf = (k: number): number => combinations[k][0][0];
  const straysOf = (k: number): number[] =>
    copies.filter((j) => before.get(sourceOf(k), sourceOf(j)) !== 0 && areApart(after, k, j));
  const strays = new Map(
    columns
      .filter((k) => combinations[k].some(([source]) => !inBand(before.shape.pattern, source)))
      .map((k) => [k, combinations[k].length > 1 ? null : straysOf(k)]),
  );
  // A new difference may have any. Of two copies, the one with more of them is taken.
  return new Set(
    [...strays.keys()].filter(
      (k) => strays.get(k)?.some((j, _, own) => own.length >= (strays.get(j)?.length ?? 0)) ?? true,
    ),
  );
}

/** The same order, with some columns of the band moved to the border. */
export function withBorder({ positions, banded, band }: Pattern, moved: Set<number>): Pattern {
  const order = new Int32Array(positions.length);
  positions.forEach((position, k) => (order[position] = k));
  const own = new Int32Array(positions.length);
  let next = 0;
  for (const last of [false, true])
    for (const k of order) if (moved.has(k) === last) own[k] = next++;
  return { positions: own, banded: banded - moved.size, band };
}

/** A stray product below this share of its columns' norms is within the noise of double-double. */
const NEGLIGIBLE = 2 ** -100;

/**
 * Changes a column of the border, by no more than its errors, so that it fits the band of a narrower shape.
 * It loses its projection on the columns that it should not meet. It allocates.
 */
export function confine(sums: Band, target: number, narrow: BandShape): void {
  const apart = (k: number): boolean => inBand(narrow.pattern, k) && areApart(narrow, k, target);
  const strays = new Float64Array(narrow.unknowns).map((_, k) =>
    apart(k) ? -sums.get(k, target) : 0,
  );
  const sizes = sums.roots();
  if (strays.every((stray, k) => Math.abs(stray) <= NEGLIGIBLE * sizes[k] * sizes[target])) return;
  const columns = [...strays.keys()];
  const factor = factorBand(sums.copy(), {
    omitted: columns.filter((k) => !apart(k)),
    sizes,
    suspicion: RANK_TOLERANCE,
  });
  const x = DDPanel.allocate(1, narrow.unknowns);
  x.assign(0, strays);
  new SparseRoot(factor, []).divide(x);
  const [high, low] = [x.high.save(), x.low.save()];
  sums.transform(
    columns
      .filter(apart)
      .map((source) => ({ target, source, factor: high[source], low: low[source] })),
  );
}
