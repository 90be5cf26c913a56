// A count of zero is *separated* if the effects can take its mean to zero, move no positive count's mean, and raise
// none. At the supremum of the likelihood it is fitted exactly, and so says nothing of the terms.

import { gather, positionsWhere } from "../../../core/arrays.js";
import type { Coded } from "../cells.js";
import { connectedParts } from "../parts.js";
import { strongComponents } from "./strong-components.js";

/** The positions of the rows that no factor, and no pair of factors, separates. */
export function unseparated(factors: readonly Coded[], y: Float64Array): Int32Array {
  const positive = positionsWhere(y.length, (i) => y[i] > 0);
  const held = factors.map(({ codes, size }) => ({ codes: gather(codes, positive), size }));
  const separated = new Uint8Array(y.length);
  factors.forEach((own, f) => markEmptyLevels(own, held[f], separated));

  const pairs = factors.flatMap((a, f) =>
    factors.slice(0, f).map((b, g) => ({ a, b, parts: connectedParts(held[f], held[g]).leaders })),
  );
  // A row that one pair sets aside may have been all that held another.
  for (let k = 0, quiet = 0; quiet < pairs.length; k++)
    quiet = markOneWayLinks(pairs[k % pairs.length], separated) ? 1 : quiet + 1;
  return positionsWhere(y.length, (i) => !separated[i]);
}

/** Marks the rows of the levels that have no positive count. */
function markEmptyLevels({ codes, size }: Coded, held: Coded, separated: Uint8Array): void {
  const empty = new Uint8Array(size).fill(1);
  for (let i = 0; i < held.codes.length; i++) empty[held.codes[i]] = 0;
  for (let i = 0; i < codes.length; i++) separated[i] |= empty[codes[i]];
}

interface Pair {
  readonly a: Coded;
  readonly b: Coded;
  /** For each level of the two, the part that the positive counts link it to. */
  readonly parts: readonly [Int32Array, Int32Array];
}

/**
 * Within a part, a's effects can rise by some t only as b's fall by it. A zero at a level of a in part p and of b in
 * part q requires that t(p) ≤ t(q). It is held if it lies on a cycle of such requirements, and is otherwise
 * marked. Returns whether any was.
 */
function markOneWayLinks({ a, b, parts }: Pair, separated: Uint8Array): boolean {
  const from = (i: number): number => parts[0][a.codes[i]];
  const to = (i: number): number => parts[1][b.codes[i]];
  const links = positionsWhere(separated.length, (i) => !separated[i] && from(i) !== to(i));
  if (links.length === 0) return false;
  const components = strongComponents(b.size, links.map(from), links.map(to));
  const oneWay = links.filter((i) => components[from(i)] !== components[to(i)]);
  for (const i of oneWay) separated[i] = 1;
  return oneWay.length > 0;
}
