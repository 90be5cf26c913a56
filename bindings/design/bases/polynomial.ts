import { checkDenseTerms } from "../../core/limits.js";
import { tabulate } from "../../core/numbers.js";
import type { ColumnOperation } from "../../linalg/column-operations.js";
import {
  Chebyshev,
  chooseMapping,
  type Mapping,
  restoreMapping,
} from "../preconditioning/chebyshev.js";
import type { ProductFactor } from "../preconditioning/product.js";
import type { Unit } from "../preconditioning/working-basis.js";
import { checkDegree } from "./arguments.js";
import { Basis, type ScalarBasis } from "./basis.js";
import { productTerms } from "./combinators.js";
import { INTERCEPT, type Predictor, scalarTerms, type Terms } from "./terms.js";

/** @internal */
export class Powers extends Chebyshev {
  /** Every factor here is a double, so the operations lose nothing when they are taken in double-double. */
  protected expansion(): ColumnOperation[] {
    const { degree } = this;
    const { gain, affineMap } = this.mapping;
    const operations: ColumnOperation[] = [];
    const add = (target: number, source: number, factor: number): void => {
      operations.push({ target, source, factor });
    };
    // Round k splits off the coefficient of uᵏ, u = t/gain, by Tⱼ = 2t·Tⱼ₋₁ − Tⱼ₋₂ and T₁ = t·T₀.
    for (let k = 0; k < degree; k++) {
      for (let j = degree; j >= k + 2; j--) {
        add(j - 2, j, -1);
        add(j, j, 2 * gain);
      }
      add(k + 1, k + 1, gain);
    }
    // Repeated synthetic division then moves the origin from the centre to zero.
    for (let k = 0; k < degree && affineMap.offset !== 0; k++) {
      for (let j = degree - 1; j >= k; j--) add(j, j + 1, -affineMap.offset);
    }
    return operations;
  }

  override unit(term: number): Unit {
    return { exponent: term * this.mapping.affineMap.exponent, divisor: 1 };
  }
}

/** @internal */
export const namePower = ({ name }: Predictor, k: number): string =>
  [INTERCEPT, name][k] ?? `${name}^${k}`;

/** @internal */
export function powersOf(
  predictor: Predictor,
  degree: number,
  make = (mapping: Mapping): Powers => new Powers(degree, mapping),
): Terms {
  const terms = tabulate(degree + 1, (k) => namePower(predictor, k));
  return scalarTerms(terms, {
    size: degree + 1,
    inputs: [predictor],
    constant: 0,
    workingBasis: ([stats]) => make(chooseMapping(stats, degree)),
    restore: (saved) => make(restoreMapping(saved)),
    adapt: ({ mapping }: Powers) => make(mapping),
  });
}

/** The monomials of this total degree in the predictors from `first` on, with earlier ones' powers falling. */
function monomials(degree: number, first: number, predictors: number): ProductFactor[][] {
  if (degree === 0) return [[]];
  const found: ProductFactor[][] = [];
  for (let member = first; member < predictors; member++) {
    for (let power = degree; power > 0; power--) {
      for (const rest of monomials(degree - power, member + 1, predictors))
        found.push([[member, power], ...rest]);
    }
  }
  return found;
}

/** How many monomials there are up to a total degree. */
export function monomialCount(degree: number, predictors: number): number {
  return tabulate(degree, (k) => k + 1).reduce((count, k) => (count * (predictors + k)) / k, 1);
}

/** All monomials up to a total degree: 1, x, x² … or, for two predictors, 1, a, b, a², ab, b² … */
export function polynomial(degree: number): ScalarBasis {
  checkDegree(degree);
  return new Basis("scalar", { name: "polynomial", degree }, (predictors) => {
    if (predictors.length === 1) return powersOf(predictors[0], degree);
    checkDenseTerms(monomialCount(degree, predictors.length));
    const products = tabulate(degree + 1, (total) => monomials(total, 0, predictors.length)).flat();
    const powers = predictors.map((predictor) => powersOf(predictor, degree));
    return productTerms(powers, products);
  });
}
