// Working columns in terms of those for fewer levels, on the rows that had only those. Only streams meet
// new levels, so this is kept out of the classes, which a bundle of `fit` takes whole.

import { tabulate } from "../../core/numbers.js";
import type { Combination } from "../../linalg/column-operations.js";
import { Indicators } from "../bases/categorical.js";
import { Joined } from "./joined.js";
import type { Preconditioner } from "./preconditioner.js";
import { Product, type ProductFactor } from "./product.js";
import type { WorkingBasis } from "./working-basis.js";

/** A new level was zero so far. The old reference is what the other old levels leave of the ones. */
function ofIndicators(
  { size, levels, constant }: Indicators,
  { levels: old }: Indicators,
): Combination[] {
  const positions = new Map(old.map((level, k) => [level, k]));
  return tabulate(size, (k): Combination => {
    const before = positions.get(levels[k]);
    if (k === constant) return [[0, 1]];
    if (before === constant) return old.map((_, j) => [j, j === 0 ? 1 : -1]);
    return before === undefined ? [] : [[before, 1]];
  });
}

/** Each product is multiplied out. */
function ofProduct({ members, products }: Product, earlier: Product): Combination[] {
  const growths = members.map((member, m) => ofBasis(member, earlier.members[m]));
  return products.factors.map((product) => {
    let terms: [ProductFactor[], number][] = [[[], 1]];
    for (const [m, column] of product) {
      const { constant } = earlier.members[m];
      terms = terms.flatMap(([factors, multiple]) =>
        growths[m][column].map(([k, factor]): [ProductFactor[], number] => [
          k === constant ? factors : [...factors, [m, k]],
          multiple * factor,
        ]),
      );
    }
    return terms.map(([factors, multiple]) => [earlier.products.positionOf(factors), multiple]);
  });
}

function ofJoined({ members, spared }: Joined, earlier: Joined): Combination[] {
  return members.flatMap((member, m) =>
    ofBasis(member, earlier.members[m])
      .filter((_, k) => k !== spared[m])
      .map((combination): Combination =>
        combination.map(([k, factor]) => [earlier.borrowed[m][k], factor]),
      ),
  );
}

function ofBasis(later: WorkingBasis, earlier: WorkingBasis): Combination[] {
  if (later instanceof Indicators) return ofIndicators(later, earlier as Indicators);
  if (later instanceof Product) return ofProduct(later, earlier as Product);
  if (later instanceof Joined) return ofJoined(later, earlier as Joined);
  return tabulate(later.size, (k) => [[k, 1]]);
}

/** A preconditioner's columns in terms of those of the same preconditioner for fewer levels. */
export function growth(later: Preconditioner, earlier: Preconditioner): Combination[] {
  const { equations, unknowns, responses } = later.design;
  const columns = tabulate(unknowns + responses, (k): Combination => [
    [k - unknowns + earlier.design.unknowns, 1],
  ]);
  equations.forEach(({ first, step }, e) => {
    const old = earlier.design.equations[e];
    ofBasis(later.equations[e], earlier.equations[e]).forEach((combination, k) => {
      columns[first + k * step] = combination.map(([j, factor]) => [
        old.first + j * old.step,
        factor,
      ]);
    });
  });
  return columns;
}
