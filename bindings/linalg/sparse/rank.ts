// The rank of a sparse Gram matrix, by the rule of ../rank.ts.
//
// That rule takes the columns in the caller's order, but elimination must take them in the order that keeps
// the band. Both find the same null space. Its echelon form, by the last entry of each vector, then names
// the columns that depend on earlier ones.

import { Band } from "../../core/band.js";
import { BandFactor, type Combination, factorBand } from "../../core/band-factor.js";
import { FINEST_TOLERANCE, ROUNDOFF } from "../../core/error-model.js";
import { tabulate } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { compensate, inverted } from "../column-operations.js";
import { type Rank, type RankRule, raiseToRounding } from "../rank.js";
import { estimateNorms } from "./condition.js";
import type { SparseGram } from "./gram.js";
import { SparseRoot } from "./root.js";

export interface SparseRank extends Rank {
  /** The dependent columns that are simply zero. */
  readonly empty: ReadonlySet<number>;
  /** The root without the dependent columns. It allocates. */
  root(): SparseRoot;
}

/** How far the probes' estimate of a combination's size may fall short. A column within this of the tolerance is examined. */
const SAFETY = 1e6;

/** A column shorter than this has lost its square to underflow. */
const NEGLIGIBLE = 1e-140;

/** If a column is kept by a smaller margin than this, the order of elimination may have had a say in the rank. */
const CLEAR = 1e-4;

/** Then up to so many columns are eliminated again in the caller's order, which fills the band in. */
const MOST_IN_ORDER = 512;

/** A vanishing combination, and the sum of its terms' sizes. */
interface NullVector {
  readonly column: number;
  readonly entries: Combination;
  scale: number;
}

/** The dependent columns, each with the scale of its null vector. */
type Scales = Map<number, number>;

export function decideSparseRank(gram: SparseGram, rule: RankRule): SparseRank {
  const { unknowns: m, responses } = gram.shape;
  const { preconditioner } = rule;
  const { scales, empty, margin, factor } = findDependent(gram, rule);
  const aliased = [...scales.keys()].sort((a, b) => a - b);

  return scoped(() => {
    const given = gram.upload();
    const norms = given.roots();
    const restore = (data: Float64Array): BandFactor => new BandFactor(Band.from(gram.shape, data));
    const root = factor
      ? new SparseRoot(restore(factor), [])
      : SparseRoot.of(gram.upload(), aliased, preconditioner);
    const [data, { operations }] = [factor ?? root.factor.band.save(), root];
    const residual = new Map<number, number>();
    const key = (a: number, b: number): number => Math.min(a, b) * responses + Math.max(a, b);
    for (let a = 0; a < responses; a++) {
      for (let b = a; b < Math.min(responses, a + gram.shape.members); b++)
        residual.set(key(a, b), root.factor.band.get(m + a, m + b));
      norms[m + a] = Math.sqrt(
        Math.max(given.get(m + a, m + a) - root.factor.band.get(m + a, m + a), 0),
      );
    }
    const solution = gram.solveWith(root);

    // Errors are measured on the columns whose products were rounded.
    const rounded = gram.method === "cholesky";
    const toRounded = inverted((rounded && preconditioner?.operations("differencing")) || []);
    const sizes = given.transform(compensate(toRounded)).roots().subarray(0, m);
    const { norm, inverseNorm, weakest } = estimateNorms(given, root, toRounded, sizes);
    // Rounded products cannot tell a dependence from nearly one, except where a column has no rows.
    const vacant = tabulate(rounded ? m : 0, (k) => sizes[k] <= FINEST_TOLERANCE * norms[k]);
    const unsure = rounded && aliased.length > vacant.filter(Boolean).length;
    // Double-double has errors too. They tell on columns that are no longer centred, or are what is left of larger ones.
    const shrinking = sizes.reduce((most, size, k) => Math.max(most, norms[k] / size || 0), 1);
    const noise = 4 * ROUNDOFF * (aliased.length > 0 ? 1 / margin : shrinking * inverseNorm) ** 2;
    const failed = root.factor.omitted.length > aliased.length;
    return {
      factor: {
        shape: gram.shape,
        solve: () => solution.slice(),
        residualGram: (a, b) => residual.get(key(a, b)) ?? 0,
      },
      aliased,
      scales: aliased.map((k) => scales.get(k) as number),
      rounded: { operations: toRounded, norms: sizes },
      empty: new Set(empty),
      root: () => new SparseRoot(restore(data), operations),
      norms,
      inverseNorm:
        unsure || failed ? Infinity : Math.max(inverseNorm, rounded ? Math.sqrt(noise) : noise),
      condition: norm * inverseNorm,
      weakest: unsure ? (aliased.find((k) => norms[k] > 0) ?? weakest) : weakest,
      margin,
    };
  });
}

interface Dependent {
  readonly scales: Scales;
  /** Those that are zero. */
  readonly empty: number[];
  /** The smallest tolerance at which another would be dropped. */
  readonly margin: number;
  /** The numbers of the working columns' own factor, if finding no dependence has given that. */
  readonly factor?: Float64Array;
}

function findDependent(
  gram: SparseGram,
  { preconditioner, tolerance: asked }: RankRule,
): Dependent {
  const tolerance = Math.max(asked, FINEST_TOLERANCE);
  const uncentring = compensate(preconditioner?.operations("uncentring") ?? []);
  const uncentred = uncentring.length > 0 ? gram.transform(uncentring) : gram;
  const sizes = uncentred.columnNorms();
  const empty = tabulate(sizes.length, (k) => k).filter((k) => sizes[k] < NEGLIGIBLE);
  raiseToRounding(sizes, preconditioner);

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
    if (clear && factor.omitted.length === 0 && uncentred === gram)
      return { scales, empty, margin, factor: factor.band.save() };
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
