// Exact derivatives, as expressions that share their nodes with the original.

import { apply, equals, number, reduce, type Application, type Expression } from "./expression.js";

export const ZERO = /* @__PURE__ */ number(0);
export const ONE = /* @__PURE__ */ number(1);

function negate(a: Expression): Expression {
  return equals(a, 0) ? ZERO : a.op === "negate" ? a.args[0] : apply("negate", a);
}

export function plus(a: Expression, b: Expression): Expression {
  if (a.op === "number" && b.op === "number") return number(a.value + b.value);
  return equals(a, 0) ? b : equals(b, 0) ? a : apply("add", a, b);
}

function minus(a: Expression, b: Expression): Expression {
  if (a.op === "number" && b.op === "number") return number(a.value - b.value);
  return equals(b, 0) ? a : equals(a, 0) ? negate(b) : apply("subtract", a, b);
}

export function times(a: Expression, b: Expression): Expression {
  if (equals(a, 0) || equals(b, 0)) return ZERO;
  if (equals(a, 1) || equals(a, -1)) return equals(a, 1) ? b : negate(b);
  return equals(b, 1) || equals(b, -1) ? times(b, a) : apply("multiply", a, b);
}

export function over(a: Expression, b: Expression): Expression {
  return equals(a, 0) ? ZERO : equals(b, 1) ? a : apply("divide", a, b);
}

function power(a: Expression, b: Expression): Expression {
  return equals(b, 0) ? ONE : equals(b, 1) ? a : apply("power", a, b);
}

function choose(condition: Expression, a: Expression, b: Expression): Expression {
  return equals(a, 0) && equals(b, 0) ? ZERO : apply("ifelse", condition, a, b);
}

/** A product that is zero where one factor is, even if the other is infinite there. */
function vanishingWith(factor: Expression, product: Expression): Expression {
  if (factor.op !== "number") return choose(apply("equal", factor, ZERO), ZERO, product);
  return equals(factor, 0) ? ZERO : product;
}

/** √(a² + b²), with neither square overflowing or both underflowing. */
function hypotenuse(a: Expression, b: Expression): Expression {
  const size = apply("pmax", apply("abs", a), apply("abs", b));
  const square = (side: Expression): Expression => power(over(side, size), number(2));
  return times(size, apply("sqrt", plus(square(a), square(b))));
}

/** The chain rule for e, given the derivatives of its arguments, which are not all zero. */
export function chain(e: Application, [da, db, dc]: readonly Expression[]): Expression {
  const [a, b] = e.args;
  // As a product, which does not cancel near ±1.
  const complement = (): Expression => times(minus(ONE, a), plus(ONE, a));
  switch (e.op) {
    case "add":
      return plus(da, db);
    case "subtract":
      return minus(da, db);
    case "multiply":
    case "strongProduct":
      return plus(times(da, b), times(a, db));
    case "divide":
      return over(minus(da, times(e, db)), b);
    case "negate":
      return negate(da);
    case "power": {
      // Where x = 0, (k·x)^½ does not change with k, nor x^b with b, though each has an infinite factor.
      const byBase = times(vanishingWith(b, times(b, power(a, minus(b, ONE)))), da);
      const byExponent = times(vanishingWith(e, times(e, apply("log", a))), db);
      const smooth = b.op === "number" && b.value >= 1;
      return plus(smooth ? byBase : vanishingWith(da, byBase), byExponent);
    }
    case "sqrt":
      return vanishingWith(da, over(da, times(number(2), e)));
    case "modulo":
      return minus(da, times(apply("quotient", a, b), db));
    case "ifelse":
      return choose(a, db, dc);
    case "pmin":
      return choose(apply("lessEqual", a, b), da, db);
    case "pmax":
      return choose(apply("lessEqual", b, a), da, db);
    case "abs":
      return times(apply("sign", a), da);
    case "exp":
      return times(e, da);
    case "expm1":
      return times(apply("exp", a), da);
    case "log":
      return over(da, a);
    case "log1p":
      return over(da, plus(ONE, a));
    case "log2":
      return over(times(number(Math.LOG2E), da), a);
    case "log10":
      return over(times(number(Math.LOG10E), da), a);
    case "sin":
      return times(apply("cos", a), da);
    case "cos":
      return negate(times(apply("sin", a), da));
    case "tan":
      return times(plus(ONE, times(e, e)), da);
    case "asin":
      return over(da, apply("sqrt", complement()));
    case "acos":
      return over(negate(da), apply("sqrt", complement()));
    case "atan":
      return over(da, plus(ONE, times(a, a)));
    case "atan2": {
      const radius = hypotenuse(a, b);
      return over(minus(times(over(b, radius), da), times(over(a, radius), db)), radius);
    }
    case "sinh":
      return times(apply("cosh", a), da);
    case "cosh":
      return times(apply("sinh", a), da);
    case "tanh":
      return times(power(apply("cosh", a), number(-2)), da);
    case "asinh":
      return over(da, hypotenuse(a, ONE));
    case "acosh":
      return over(da, times(apply("sqrt", minus(a, ONE)), apply("sqrt", plus(a, ONE))));
    case "atanh":
      return over(da, complement());
    default:
      // The rest are step functions.
      return ZERO;
  }
}

/**
 * The derivative in one input, which is the number 0 if the expression does not vary with it. A step counts
 * as flat, `abs` has slope 0 at 0, and at a tie `pmin` and `pmax` follow their first argument.
 */
export function differentiate(e: Expression, index: number): Expression {
  return reduce<Expression>([e], (node, derivatives) => {
    if (node.op === "input" && node.index === index) return ONE;
    return "args" in node && !derivatives.every((d) => equals(d, 0))
      ? chain(node, derivatives)
      : ZERO;
  })[0];
}
