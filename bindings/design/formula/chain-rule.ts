// Derivatives by the data's columns, from those by the frame's.

import { differentiate } from "../../core/expression/derivative.js";
import { apply, equals, type Expression, number } from "../../core/expression/expression.js";
import type { Design } from "../design.js";
import type { Formula } from "./formula.js";
import type { Lowering } from "./lower.js";

/** A multiple of a derivative of the model, by some of the design's sources. */
export type Summand = readonly [by: readonly number[], multiple: Expression];

/** An expression's derivative grows quickly with its order. */
const MAX_ORDER = 6;

/**
 * Faà di Bruno's sum for the model, and the same derivative of any offset.
 *
 * @param names Each as many times as its order.
 */
export function chainRule(
  formula: Formula,
  lowering: Lowering,
  { sources }: Design,
  names: readonly string[],
): { summands: Summand[]; offset: Expression } {
  if (
    names.length > MAX_ORDER &&
    (formula.offset || formula.predictors.some(({ column }) => column === undefined))
  )
    throw new RangeError(
      `through a formula's expressions, the order of a derivative is limited to ${MAX_ORDER}`,
    );
  let summands: Summand[] = [[[], number(1)]];
  let offset = formula.offset?.expression ?? number(0);
  for (const name of names) {
    const slope = (e: Expression): Expression => differentiate(e, lowering.inputOf(name));
    const slopes = sources.map(({ column, levels }) =>
      levels ? number(0) : slope(formula.predictors[column].expression as Expression),
    );
    const next = new Map<string, Summand>();
    const add = (by: readonly number[], multiple: Expression): void => {
      const earlier = next.get(String(by))?.[1];
      if (!equals(multiple, 0))
        next.set(String(by), [by, earlier ? apply("add", earlier, multiple) : multiple]);
    };
    for (const [by, multiple] of summands) {
      add(by, slope(multiple));
      slopes.forEach(
        (own, k) =>
          equals(own, 0) ||
          add(
            [...by, k].sort((a, b) => a - b),
            apply("multiply", multiple, own),
          ),
      );
    }
    [summands, offset] = [[...next.values()], slope(offset)];
  }
  return { summands, offset };
}
