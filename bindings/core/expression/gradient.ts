// The derivatives of an expression in several inputs, by reverse accumulation, so that they share nearly all their work.
//
// The sweep starts from the result, and so knows that 1/(1 + u) is flat at u = ∞ before it meets the infinite slope
// of u. That gives the right limits where u is (c/x)^h at x = 0, or an exponential that overflows.

import { chain, ONE, over, plus, times, ZERO } from "./derivative.js";
import { type Application, apply, type Expression, number, reduce } from "./expression.js";

/** The product of two links of the chain rule. Where one is flat, so is the whole. */
function link(a: Expression, b: Expression): Expression {
  if (a.op === "number" && b.op === "number") return number(a.value * b.value);
  return a.op === "number" || b.op === "number" ? times(a, b) : apply("strongProduct", a, b);
}

/** The derivative of an operation in its argument k. */
function partial(e: Application, k: number): Expression {
  const [a, b] = e.args;
  // These spare a second power, and a second division.
  if (e.op === "power" && b.op !== "number" && k === 1) return link(e, apply("log", a));
  if (e.op === "divide" && k === 1) return apply("negate", link(over(ONE, b), e));
  return chain(
    e,
    e.args.map((_, j) => (j === k ? ONE : ZERO)),
  );
}

/** A product whose scalar factors are kept apart, so that they cost one operation on the rows in all. */
type Product = readonly [scalar: Expression, vector: Expression];

/** @param firstScalar The inputs from this index on are the same for every row. */
export function gradient(
  e: Expression,
  indices: readonly number[],
  firstScalar: number,
): Expression[] {
  const isScalar = (own: Expression): boolean =>
    reduce<boolean>([own], (node, args) =>
      node.op === "input" ? node.index >= firstScalar : !args.includes(false),
    )[0];
  const extended = (product: Product, factor: Expression): Product => {
    const [scalar, vector] = product;
    if (isScalar(factor)) return [link(scalar, factor), vector];
    if (factor.op === "negate") return extended([link(scalar, number(-1)), vector], factor.args[0]);
    const separable =
      factor.op === "strongProduct" || (factor.op === "multiply" && factor.args.some(isScalar));
    return separable ? factor.args.reduce(extended, product) : [scalar, link(vector, factor)];
  };
  const sum = (a: Product | undefined, b: Product): Product => {
    if (!a) return b;
    return a[1] === b[1] ? [plus(a[0], b[0]), a[1]] : [ONE, plus(link(...a), link(...b))];
  };

  const varying = new Set<Expression>();
  reduce<boolean>([e], (node, args) => {
    const varies = node.op === "input" ? indices.includes(node.index) : args.includes(true);
    if (varies) varying.add(node);
    return varies;
  });
  const adjoints = new Map<Expression, Product>([[e, [ONE, ONE]]]);
  const slopes = new Map<number, Product>();
  for (const node of [...varying].reverse()) {
    const adjoint = adjoints.get(node) as Product;
    if (node.op === "input") slopes.set(node.index, sum(slopes.get(node.index), adjoint));
    if (!("args" in node)) continue;
    node.args.forEach((arg, k) => {
      if (varying.has(arg))
        adjoints.set(arg, sum(adjoints.get(arg), extended(adjoint, partial(node, k))));
    });
  }
  return indices.map((index) => link(...(slopes.get(index) ?? [ZERO, ZERO])));
}
