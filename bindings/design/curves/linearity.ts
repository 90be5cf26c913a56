// Which parameters an expression is linear in.

import { type Expression, reduce } from "../../core/expression/expression.js";

/** Whether some expressions are linear in all these inputs together, as a·b is in either but not in both. */
export function isLinear(expressions: readonly Expression[], indices: readonly number[]): boolean {
  const degrees = reduce<number>(expressions, (node, [a = 0, b = 0, c = 0]) => {
    if (node.op === "input") return Number(indices.includes(node.index));
    if (node.op === "multiply") return a + b;
    if (["add", "subtract", "negate"].includes(node.op)) return Math.max(a, b);
    if (node.op === "divide" && b === 0) return a;
    if (node.op === "ifelse" && a === 0) return Math.max(b, c);
    return a + b + c > 0 ? Infinity : 0;
  });
  return degrees.every((degree) => degree <= 1);
}

/** As many of some inputs as the expressions are linear in together, taken in order. */
export function linearAmong(
  expressions: readonly Expression[],
  candidates: readonly number[],
): number[] {
  return candidates.reduce<number[]>(
    (linear, k) => (isLinear(expressions, [...linear, k]) ? [...linear, k] : linear),
    [],
  );
}
