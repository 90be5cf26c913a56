// A combination of the terms' coefficients, as a caller gives it and in the working basis.

import { checkFinite } from "../../core/checks.js";
import { DDPanel } from "../../core/dd-panel.js";
import { over } from "../../core/double-double.js";
import { count, list, show } from "../../core/errors.js";
import { exponentOf, timesPowerOfTwo } from "../../core/numbers.js";
import { scoped } from "../../core/workspace.js";
import { isList } from "../../data/table.js";
import { isLiteral } from "../../data/values.js";
import type { Preconditioner } from "../../design/preconditioning/preconditioner.js";
import { Conversion } from "./conversion.js";

export function readFactors(name: string, given: unknown, terms: readonly string[]): Float64Array {
  const factors = new Float64Array(terms.length);
  if (isList(given)) {
    if (given.length !== terms.length) {
      throw new RangeError(
        `${name} must have ${count(terms.length, "number")}, one for each term, got ${given.length}`,
      );
    }
    factors.forEach((_, k) => (factors[k] = checkFinite(`${name}[${k}]`, given[k])));
  } else if (typeof given === "object" && given !== null && isLiteral(given)) {
    for (const [term, factor] of Object.entries(given)) {
      const k = terms.indexOf(term);
      if (k < 0) throw new RangeError(`the fit has no term ${show(term)}; it has ${list(terms)}`);
      if (terms.includes(term, k + 1))
        throw new RangeError(
          `several terms are called ${show(term)}, so give a number for each term`,
        );
      factors[k] = checkFinite(`${name}[${show(term)}]`, factor);
    }
  } else {
    throw new TypeError(
      `${name} must be { name: factor } or a number for each term, got ${show(given)}`,
    );
  }
  if (factors.some((factor) => factor !== 0)) return factors;
  throw new RangeError(`${name} must give some term a factor other than 0`);
}

/** A combination of the working coefficients, which is the caller's divided by 2 to the `exponent`. */
export interface Working {
  readonly factors: Float64Array;
  readonly exponent: number;
}

/** @param factors One for each unknown's term. */
export function toWorking(preconditioner: Preconditioner, factors: Float64Array): Working {
  const units = preconditioner.units();
  const exponent = factors.reduce(
    (most, factor, k) =>
      factor === 0 ? most : Math.max(most, exponentOf(factor) - units[k].exponent),
    -Infinity,
  );
  return scoped(() => {
    const x = DDPanel.allocate(1, factors.length);
    factors.forEach((factor, k) => {
      const scaled = timesPowerOfTwo(factor, -units[k].exponent - exponent);
      x.set(0, k, over([scaled, 0], units[k].divisor));
    });
    new Conversion(preconditioner).pullBack(x);
    return { factors: x.high.save(), exponent };
  });
}
