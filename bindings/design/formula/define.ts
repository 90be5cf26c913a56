// Expressions that the library itself writes down, in the same syntax as its users' formulas.

import { apply, type Expression, reduce } from "../../core/expression/expression.js";
import { Lowering, PARAMETER } from "./lower.js";
import { parse } from "./syntax.js";

export type Definitions = Readonly<Record<string, Expression>>;

/** An expression in some names, each of which stands for another. */
export function readExpression(text: string, known: Definitions): Expression {
  const names = Object.keys(known);
  const lowering = new Lowering({ names: () => names, kindOf: () => undefined }, new Map(), names);
  const expression = lowering.number(parse(text));
  if (lowering.lessons.size > 0) throw new RangeError(`${text} has yet to learn from the data`);
  return reduce<Expression>([expression], (node, args) =>
    node.op === "input"
      ? known[names[node.index - PARAMETER]]
      : "args" in node
        ? apply(node.op, ...args)
        : node,
  )[0];
}

/**
 * Adds formulas to what is known, in turn, so that each may use those before it. In all of them a product with
 * zero is zero, as in y·log y.
 */
export function define(
  known: Definitions,
  formulas: Readonly<Record<string, string>>,
): Definitions {
  const all = { ...known };
  for (const [name, text] of Object.entries(formulas)) all[name] = readExpression(text, all);
  const strong = reduce<Expression>(Object.values(all), (node, args) => {
    if (!("args" in node)) return node;
    const plain = node.op !== "multiply" || args.some(({ op }) => op === "number");
    return { op: plain ? node.op : "strongProduct", args };
  });
  return Object.fromEntries(Object.keys(all).map((name, k) => [name, strong[k]]));
}
