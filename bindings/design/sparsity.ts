// Which terms are zero on a row, as far as that is known before any row is read.

import { type Axis, bandSize, type Pattern } from "../core/band.js";
import { fitsDense, fitsState } from "../core/limits.js";
import type { FactorMaker, FactorShape } from "../linalg/factor.js";
import { makeSparseGram } from "../linalg/sparse/gram.js";

export type Storage = "dense" | "sparse";

export interface Sparsity {
  /** How many terms a row can have that are not zero. */
  readonly nonzeros: number;
  /** By a name that is the same wherever the same functions of the same column occur. */
  readonly axes: ReadonlyMap<string, Axis>;
  /** Local bases bring their factor, so that a bundle without them has none of its code. */
  readonly makeFactor: FactorMaker;
}

interface Sized {
  readonly size: number;
  /** Absent if the terms are dense. */
  readonly sparsity?: Sparsity;
}

export const nonzerosOf = ({ size, sparsity }: Sized): number => sparsity?.nonzeros ?? size;

/** Of a partition of unity, whose reference has become the constant. */
export function localSparsity(
  name: string,
  size: number,
  reach: number,
  constant: number,
): Sparsity {
  const places = new Int32Array(size).map((_, k) => (k === constant ? -1 : k));
  return {
    nonzeros: reach,
    axes: new Map([[name, { reach, places }]]),
    makeFactor: makeSparseGram,
  };
}

/**
 * Of terms that are each made from at most one term of each of some parts.
 *
 * @param termOf Gives that term of part p, or −1.
 */
export function combineSparsity(
  parts: readonly Sized[],
  size: number,
  nonzeros: number,
  termOf: (p: number, term: number) => number,
): Sparsity | undefined {
  const axes = new Map<string, Axis>();
  parts.forEach(({ sparsity }, p) => {
    for (const [name, { reach, places: own }] of sparsity?.axes ?? []) {
      const { places } = axes.get(name) ?? { places: new Int32Array(size).fill(-1) };
      for (let k = 0; k < size; k++) {
        const term = termOf(p, k);
        if (term >= 0 && places[k] < 0) places[k] = own[term];
      }
      axes.set(name, { reach, places });
    }
  });
  return axes.size > 0 ? { nonzeros, axes, makeFactor: makeSparseGram } : undefined;
}

/** Whether skipping the zeros saves more than it costs. Each pair of axes has its own bookkeeping on every row. */
function isWorthwhile({ size, sparsity }: Sized): boolean {
  if (!sparsity) return false;
  const { nonzeros, axes } = sparsity;
  return size - nonzeros >= Math.max(4 + 4 * axes.size ** 2, nonzeros / 2);
}

/** Orders the terms along the axis that leaves the fewest entries in the Gram matrix. */
function choosePattern({ axes }: Sparsity): Pattern {
  const width = ({ positions, banded, band }: Pattern): number => band + positions.length - banded;
  return [...axes.values()].map(patternAlong).reduce((a, b) => (width(b) < width(a) ? b : a));
}

/** The local terms in the order of their places, which makes a band, and the others in the border. */
function patternAlong({ reach, places }: Axis): Pattern {
  const length = places.reduce((most, place) => Math.max(most, place + 1), 0);
  const firsts = new Int32Array(length + 1);
  for (const place of places) if (place >= 0) firsts[place + 1]++;
  for (let place = 0; place < length; place++) firsts[place + 1] += firsts[place];
  let band = 0;
  for (let place = 0; place < length; place++)
    band = Math.max(band, firsts[Math.min(place + reach, length)] - firsts[place]);
  const banded = firsts[length];
  const positions = places.map((place) => firsts[place < 0 ? length : place]++);
  return { positions, banded, band, axis: { reach, places } };
}

/** Null if the terms are better held dense. */
export function patternOf(part: Sized, shape: FactorShape, storage?: Storage): Pattern | null {
  if (!part.sparsity || storage === "dense") return null;
  const free = storage === undefined && fitsDense(part.size);
  if (free && !isWorthwhile(part)) return null;
  const pattern = choosePattern(part.sparsity);
  const { unknowns, responses, members } = shape;
  return free && !fitsState(2 * bandSize({ unknowns, responses, members, pattern }))
    ? null
    : pattern;
}
