// The dependent columns of a sparse Gram matrix, by the rule of ../rank.ts.
//
// That rule takes the columns in the caller's order, but elimination must take them in the order that keeps
// the band. Both find the same null space. Its echelon form, by the last entry of each vector, then names
// the columns that depend on earlier ones.

import { type BandFactor, type SparseVector, factorBand } from "../../core/band-factor.js";
import { FINEST_TOLERANCE } from "../../core/error-model.js";
import { RANK_TOLERANCE } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { compensate } from "../column-operations.js";
import { raiseToRounding, type RankRule, type Stages } from "../rank.js";
import type { SparseGram } from "./gram.js";

/** How far the probes' estimate of a combination's size may fall short. A column within this of the tolerance is examined. */
const SAFETY = 1e6;

/** A column shorter than this has lost its square to underflow. */
export const SHORTEST = 1e-140;

/** If a column is kept by a smaller margin than this, the order of elimination may have had a say in the rank. */
const CLEAR = 1e-4;

/** Then up to so many columns are eliminated again in the caller's order, which fills the band in. */
const MOST_IN_ORDER = 512;

/** A vanishing combination, and the sum of its terms' sizes. */
interface NullVector {
  readonly column: number;
  readonly entries: SparseVector;
  scale: number;
}

/** The dependent columns, each with the scale of its null vector. */
type Scales = Map<number, number>;

/** The columns on which rank is judged, the scales at which they were rounded, and those that are zero. */
export function uncentre(
  gram: SparseGram,
  preconditioner: Stages | null,
): { uncentred: SparseGram; sizes: Float64Array; empty: number[] } {
  const uncentred = gram.transform(compensate(preconditioner?.operations("uncentring") ?? []));
  const sizes = uncentred.columnNorms();
  const empty = tabulate(sizes.length, (k) => k).filter((k) => sizes[k] < SHORTEST);
  // Where uncentring leaves only rounding, as if x is zero throughout a level, that is at the centred scale.
  gram.columnNorms().forEach((centred, k) => {
    if (sizes[k] <= RANK_TOLERANCE * centred) sizes[k] = centred;
  });
  raiseToRounding(sizes, preconditioner);
  return { uncentred, sizes, empty };
}

interface Dependent {
  readonly scales: Scales;
  /** Those that are zero. */
  readonly empty: number[];
  /** The smallest tolerance at which another would be dropped. */
  readonly margin: number;
}

export function findDependent(
  gram: SparseGram,
  { preconditioner, tolerance: asked }: RankRule,
): Dependent {
  const tolerance = Math.max(asked, FINEST_TOLERANCE);
  const { uncentred, sizes, empty } = uncentre(gram, preconditioner);

  const eliminate = (
    omitted: number[],
    own = uncentred,
  ): [BandFactor, NullVector[], margin: number] => {
    const found: NullVector[] = [];
    let margin = Infinity;
    const factor = factorBand(own.upload(), {
      omitted,
      sizes,
      suspicion: SAFETY * tolerance,
      judge(column, remainder, entries) {
        let scale = 0;
        for (const [k, value] of entries) scale += Math.abs(value) * sizes[k];
        const kept = remainder > tolerance * scale;
        if (kept) margin = Math.min(margin, remainder / scale);
        else found.push({ column, entries, scale });
        return kept;
      },
    });
    return [factor, found, Math.min(margin, factor.margin)];
  };
  const result = (vectors: Scales, margin: number): Dependent => {
    for (const k of empty) vectors.set(k, sizes[k]);
    return { scales: vectors, empty, margin };
  };

  const scalesOf = (found: NullVector[]): Scales =>
    new Map(found.map(({ column, scale }) => [column, scale]));
  const endsItself = ({ column, entries }: NullVector): boolean =>
    [...entries.keys()].every((k) => k <= column);

  return scoped(() => {
    const [factor, found, first] = eliminate(empty);
    let [scales, margin] = [scalesOf(found), first];
    let clear = first > (found.length > 0 ? CLEAR : 1e3 * tolerance);
    if (!found.every(endsItself)) {
      const sensitivities = factor.selectedInverse().roots();
      const reaches = sizes.map((size, k) => 1 / (tolerance * (sensitivities[k] || 1 / size)));
      const ends = echelon(found, reaches);
      const [, more, rest] = eliminate([...empty, ...ends.keys()]);
      // On the edge of the tolerance the two orders may disagree, and then the first decision stands.
      const agree = more.length === 0 && ends.size === found.length;
      if (agree) [scales, margin] = [ends, rest];
      clear &&= agree && rest > CLEAR;
    }
    if (clear || sizes.length > MOST_IN_ORDER) return result(scales, margin);
    const [, inOrder, rest] = eliminate(empty, uncentred.inOrder());
    return result(scalesOf(inOrder), rest);
  });
}

/**
 * Combines null vectors until each ends at a column of its own, and returns those columns.
 *
 * @param reaches An entry counts if its size times this exceeds its vector's scale. Otherwise the other
 * columns could stand in for it, to within the tolerance.
 */
function echelon(vectors: readonly NullVector[], reaches: Float64Array): Scales {
  const byEnd = new Map<number, NullVector>();
  const share = ({ entries, scale }: NullVector, k: number): number =>
    Math.abs(entries.get(k) ?? 0) / scale;
  const endOf = (vector: NullVector): number => {
    let end = vector.entries.has(vector.column) ? vector.column : -1;
    for (const k of vector.entries.keys())
      if (k > end && share(vector, k) * reaches[k] > 1) end = k;
    return end;
  };
  for (let vector of vectors) {
    for (let end = endOf(vector); end >= 0; end = endOf(vector)) {
      let pivot = byEnd.get(end);
      if (!pivot || share(vector, end) > share(pivot, end)) {
        byEnd.set(end, vector);
        if (!pivot) break;
        [pivot, vector] = [vector, pivot];
      }
      const { entries } = vector;
      const multiple = (entries.get(end) as number) / (pivot.entries.get(end) as number);
      for (const [k, value] of pivot.entries)
        if (k < end) entries.set(k, (entries.get(k) ?? 0) - multiple * value);
      for (const k of entries.keys()) if (k >= end) entries.delete(k);
      vector.scale += Math.abs(multiple) * pivot.scale;
    }
  }
  return new Map([...byEnd].map(([end, vector]) => [end, 1 / share(vector, end)]));
}
