// Numeric expressions with R's meaning, where NaN stands for NA. Nodes may be shared, so each
// expression is a directed acyclic graph.
//
// Truth is 1 or 0. A NaN argument gives NaN, even to `power`, except in `isNaN`, in the branch that
// `ifelse` does not take, and where the other argument settles `and` or `or`.

/**
 * `modulo` and `quotient` are R's %% and %/%. `pmin` and `pmax` take two arguments. `round` takes one, and goes half
 * to even. A `strongProduct` is zero where either factor is, even if the other is infinite or NaN.
 */
// prettier-ignore
export type Operator =
  | "add" | "subtract" | "multiply" | "divide" | "power" | "negate" | "modulo" | "quotient" | "strongProduct"
  | "less" | "lessEqual" | "equal" | "notEqual" | "and" | "or" | "not"
  | "ifelse" | "pmin" | "pmax" | "isNaN"
  | "abs" | "sign" | "sqrt" | "floor" | "ceiling" | "trunc" | "round"
  | "exp" | "expm1" | "log" | "log1p" | "log2" | "log10"
  | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2"
  | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh";

export interface Application {
  readonly op: Operator;
  readonly args: readonly Expression[];
}

export type Expression =
  | { readonly op: "number"; readonly value: number }
  | { readonly op: "input"; readonly index: number }
  | Application;

export function number(value: number): Expression {
  return { op: "number", value };
}

export function input(index: number): Expression {
  return { op: "input", index };
}

/** A negated number is a number, so that the exponent of x^-2 is known for what it is. */
export function apply(op: Operator, ...args: Expression[]): Expression {
  return op === "negate" && args[0].op === "number" ? number(-args[0].value) : { op, args };
}

/**
 * Works out a value for each root from those of its arguments, visiting each node once. It keeps its own
 * stack, since a long sum is as deep as it has terms.
 */
export function reduce<T>(
  roots: readonly Expression[],
  combine: (node: Expression, args: T[]) => T,
): T[] {
  const known = new Map<Expression, T>();
  const valueOf = (node: Expression): T => known.get(node) as T;
  for (const stack = [...roots].reverse(); stack.length > 0;) {
    const node = stack[stack.length - 1];
    const args = "args" in node ? node.args : [];
    const pending = args.find((arg) => !known.has(arg));
    if (pending) {
      stack.push(pending);
    } else {
      if (!known.has(node)) known.set(node, combine(node, args.map(valueOf)));
      stack.pop();
    }
  }
  return roots.map(valueOf);
}

/** The indices that an expression reads, in ascending order. */
export function inputsOf(e: Expression): number[] {
  const indices = new Set<number>();
  reduce([e], (node) => node.op === "input" && indices.add(node.index));
  return [...indices].sort((a, b) => a - b);
}

/** Whether an expression is just this number. */
export const equals = (e: Expression, value: number): boolean =>
  e.op === "number" && e.value === value;

/** Joins any number of operands in a shallow tree. */
export function balance(op: Operator, operands: readonly Expression[]): Expression {
  const half = operands.length >> 1;
  return half === 0
    ? operands[0]
    : apply(op, balance(op, operands.slice(0, half)), balance(op, operands.slice(half)));
}
