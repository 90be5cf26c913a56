// A working basis taken apart, down to those that are not made of others.

import { tabulate } from "../../core/numbers.js";
import { Joined } from "./joined.js";
import { Product } from "./product.js";
import { Shifted } from "./shifted.js";
import type { WorkingBasis } from "./working-basis.js";

/** A column of a basis that is not made of others. */
export type Leaf = readonly [basis: WorkingBasis, inputs: readonly number[], index: number];

/** The factors of each working column, leaving out any that is all ones. */
export function leavesOf(basis: WorkingBasis, inputs: readonly number[]): Leaf[][] {
  if (!(basis instanceof Joined || basis instanceof Product)) {
    const found = basis instanceof Shifted && basis.level !== null;
    return tabulate(basis.size, (k) =>
      k === basis.constant && !found ? [] : [[basis, inputs, k]],
    );
  }
  const members = basis.split(inputs).map((own, m) => leavesOf(basis.members[m], own));
  return basis instanceof Joined
    ? members.flatMap((columns, m) => columns.filter((_, k) => basis.own[m][k] >= 0))
    : basis.factors.map((factors) => factors.flatMap(([m, k]) => members[m][k]));
}
